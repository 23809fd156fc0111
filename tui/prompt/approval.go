package prompt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/diff"
	"agent/tui/edit"
	"agent/tui/styled"
)

// approval asks whether a call may run. No letter answers it, so a
// sentence that starts at any moment goes to the draft whole.
type approval struct {
	panel   *Panel
	guard   *Guard
	request *transcript.Approval
	body    []*styled.Block
	top     styled.Place
	buttons []button
	chosen  int
	// message is sent with a denial. Its field replaces the buttons while explaining is true.
	message    input
	explaining bool
	// armed is false in a frame that is drawn while the user is typing.
	armed bool
	// scrolled is true once the user has moved through the body. Until then Up goes to the draft.
	scrolled bool
	// entered is true once Tab has moved the focus here from the draft or the transcript.
	entered bool
	// shownAt is when the approval was first drawn armed. An earlier key was pressed without seeing it.
	shownAt time.Time
}

type button struct {
	label string
	// choice is empty for the button that opens the field for a message.
	choice transcript.Choice
}

// denyButton is the index of the button that is chosen at first.
const denyButton = 1

// newApproval orders the buttons by how much they allow.
func newApproval(p *Panel) *approval {
	request := p.request.Approval
	a := &approval{
		panel: p, guard: p.options.Guard, request: request, chosen: denyButton,
		buttons: []button{{"Deny with a message", ""}, {"Deny", transcript.Deny}, {"Allow once", transcript.AllowOnce}},
	}
	a.message.Placeholder = "Tell the agent what to do instead"
	if len(request.Grants) > 0 {
		a.buttons = append(a.buttons, button{"This session", transcript.AllowSession})
		if p.options.SavesRules {
			a.buttons = append(a.buttons, button{"Always", transcript.AllowAlways})
		}
	}

	wrapped := styled.New("↪ ", styled.Dim)
	a.body = slices.Concat(
		[]*styled.Block{ifClipped(a.title())},
		styled.Listing{Style: styled.Magenta, Words: true, Exact: true}.Blocks(p.request.Asker),
		styled.Listing{First: styled.New("$ ", styled.Dim), Margin: styled.Gutter, Wrapped: wrapped, Exact: true}.Blocks(request.Command),
		diff.Listing{Margin: styled.Gutter, Exact: true}.Blocks(view.Hunks(request.Diff)),
		styled.Listing{Margin: styled.Gutter, Words: true, Exact: true}.Blocks(request.Text),
		[]*styled.Block{styled.FileList(request.Files, styled.Gutter), ifClipped(a.rules("Rule: "))},
	)
	return a
}

// needsTab reports whether the approval must be entered with Tab. Arrows and Enter
// are also keys of a draft and of the transcript, however long the user has paused.
func (a *approval) needsTab() bool {
	state := a.panel.options.State()
	return (state.HasDraft || state.Browsing) && !a.entered
}

func (a *approval) prepare(now time.Time) bool {
	a.armed = !now.Before(a.armedAt())
	if a.shownAt.IsZero() && a.armed {
		a.shownAt = now
	}
	return !a.explaining && !a.panel.options.State().Browsing && (a.guard.typing(now) || a.needsTab())
}

func (a *approval) armedAt() time.Time { return a.guard.armedAt() }
func (a *approval) focus(time.Time)    { a.entered = true }
func (a *approval) blur()              { a.chosen, a.entered = denyButton, false }

func (a *approval) hold() string {
	a.shownAt = time.Time{}
	return a.request.Title
}

// key takes the keys that work the approval, unless the user is typing.
func (a *approval) key(key *tcell.EventKey) bool {
	now, isEsc := key.When(), key.Key() == tcell.KeyEsc
	switch {
	case a.explaining:
		a.messageKey(key)
		return true
	case a.guard.typing(now):
		return isEsc // The draft has no use for Esc, which would interrupt the run.
	case isEsc && now.Before(a.guard.denied.Add(RepeatGap)):
		a.panel.options.Send(Interrupt{}) // A second Esc interrupts, even if the next approval has appeared in between.
		return true
	}
	act := a.action(key)
	if act != nil && !a.guard.dropsRepeat(now) && !a.shownAt.IsZero() && !now.Before(a.shownAt) {
		act()
	}
	return act != nil
}

// action returns what a key does, or nil if the key is not for the approval. Ctrl+A can allow by
// itself because it does nothing in an empty draft. For the same reason Up must reach the
// draft: a user who recalls a message and then presses Ctrl+A wants to go to its start.
func (a *approval) action(key *tcell.EventKey) func() {
	switch k := key.Key(); {
	case k == tcell.KeyEsc:
		return func() {
			if a.panel.request.OtherSession == "" {
				a.guard.denied = key.When()
			}
			a.decide(transcript.Deny, "")
		}
	case a.needsTab() && k == tcell.KeyTab:
		return func() { a.entered = true }
	case a.needsTab():
		return nil
	case k == tcell.KeyCtrlA && !a.panel.options.State().HasDraft:
		return func() { a.decide(transcript.AllowOnce, "") }
	case edit.IsEnter(key) && a.choice() == "":
		return func() { a.explaining = true }
	case edit.IsEnter(key):
		return func() { a.decide(a.choice(), "") }
	case k == tcell.KeyLeft:
		return func() { a.moveChoice(-1) }
	case k == tcell.KeyRight, k == tcell.KeyTab:
		return func() { a.moveChoice(1) }
	case k == tcell.KeyUp && key.Modifiers() != tcell.ModAlt && a.scrolled:
		return func() { a.scroll(-1) }
	case k == tcell.KeyDown:
		return func() { a.scroll(1) }
	default:
		return nil
	}
}

// messageKey handles a key in the field for a denial's message.
func (a *approval) messageKey(key *tcell.EventKey) {
	switch {
	case key.Key() == tcell.KeyEsc, key.Key() == tcell.KeyCtrlC:
		a.explaining, a.guard.answered = false, key.When() // so that a second Esc does not deny
	case !edit.IsEnter(key):
		a.message.Key(key)
	case strings.TrimSpace(a.message.Text()) != "":
		a.decide(transcript.Deny, a.message.Text())
	}
}

func (a *approval) decide(choice transcript.Choice, message string) {
	if a.panel.options.Responder.Decide(a.panel.request, transcript.Decision{ID: a.request.ID, Choice: choice, Message: message}) {
		a.panel.answered()
	}
	a.guard.answered = time.Now()
}

func (a *approval) close(answeredHere bool) {
	if !answeredHere && a.panel.Status().Explaining {
		a.panel.abandon("approval", a.message.Text())
	}
}

func (a *approval) scroll(n int) {
	a.top, a.scrolled = a.pager(a.panel.area.Width).Move(a.top, n), a.scrolled || a.panel.overflows
}

func (a *approval) page(direction int) {
	at := a.panel.area
	a.scroll(direction * max(at.Height-a.frameHeight(at.Width)-1, 1))
}

var approvalBar = styled.New("┃ ", styled.Yellow)

func (a *approval) title() styled.Line {
	return styled.New(styled.ExactLine(styled.Head(a.request.Title, 4*styled.Glimpse)), styled.Yellow.Bold(true))
}

func (a *approval) rules(lead string) styled.Line {
	if len(a.request.Grants) == 0 {
		return nil
	}
	return styled.New(lead, styled.Dim).Add(styled.ExactLine(strings.Join(a.request.Grants, ", ")), styled.Plain)
}

// grants returns the row that names the rules. If there is room, it says what the chosen button does with them.
func (a *approval) grants(width int) styled.Line {
	lead := "Rule for more than once: "
	switch a.choice() {
	case transcript.AllowSession:
		lead = "Allows for this session: "
	case transcript.AllowAlways:
		lead = "Saves for this workspace: "
	}
	if line := a.rules(lead); line.Width() <= width {
		return line
	}
	return a.rules("Rule: ").Clip(width)
}

// ifClipped returns a block that shows the whole line if it is too long for one row, and is otherwise empty.
func ifClipped(line styled.Line) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		if line.Width() <= width {
			return nil
		}
		return line.Wrap(width)
	})
}

func (a *approval) moveChoice(direction int) {
	a.chosen = (a.chosen + direction + len(a.buttons)) % len(a.buttons)
}

func (a *approval) choice() transcript.Choice { return a.buttons[a.chosen].choice }

func (a *approval) pager(width int) styled.Pager {
	return styled.Pager{Items: 1, Blocks: func(int) []*styled.Block { return a.body }, Width: width - approvalBar.Width() - 1}
}

// frameHeight counts the title, the row under the body, and the controls.
func (a *approval) frameHeight(width int) int { return 2 + len(a.controls(a.pager(width).Width)) }

func (a *approval) height(width, limit int) int {
	rows, _ := a.pager(width).Read(styled.Place{}, limit)
	return min(len(rows)+a.frameHeight(width), limit)
}

// buttonRows shows the chosen button alone when two rows cannot hold them all.
func (a *approval) buttonRows(width int) []styled.Line {
	rows, armed := []styled.Line{nil}, a.armed && !a.needsTab()
	for i, b := range a.buttons {
		label := buttonLabel(b.label, i == a.chosen, armed)
		if last := rows[len(rows)-1]; len(last) > 0 && last.Width()+label.Width() > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = styled.Join(rows[len(rows)-1], label, styled.Spaces(1))
	}
	if len(rows) > 2 {
		place := fmt.Sprintf(" %d/%d", a.chosen+1, len(a.buttons))
		return []styled.Line{buttonLabel(a.buttons[a.chosen].label, true, armed).Add(place, styled.Dim).Clip(width)}
	}
	return rows
}

func (a *approval) controls(width int) []styled.Line {
	if a.explaining {
		return append(a.message.layOut(width, true).rows, styled.New("Enter to deny with this message · Esc to go back", styled.Dim).Clip(width))
	}
	rows := a.buttonRows(width)
	if len(a.request.Grants) > 0 {
		rows = append(rows, a.grants(width))
	}
	const others = "Esc to deny · ←/→ and Enter to confirm another"
	hint := styled.New("Ctrl+A", styled.Bold).Add(" to allow once · "+others, styled.Dim)
	switch {
	case !a.armed:
		hint = styled.New("Pause typing to answer", styled.Yellow)
	case a.needsTab():
		hint = styled.New("Tab to answer · Esc to deny", styled.Yellow)
	case a.panel.options.State().HasDraft:
		hint = styled.New(others, styled.Dim)
	}
	return append(rows, hint.Clip(width))
}

func (a *approval) draw(screen tcell.Screen, at styled.Area) (overflows bool) {
	pager := a.pager(at.Width)
	body, more := pager.View(a.top, max(at.Height-a.frameHeight(at.Width), 1))
	start, _ := pager.Read(styled.Place{}, 1)
	rows := []styled.Line{a.title().Clip(pager.Width)}
	for _, row := range body {
		rows = append(rows, row.Line)
	}
	if len(body) > 0 {
		a.top = body[0].Place
		overflows = more || a.top != start[0].Place
	}
	var hint styled.Line
	if more {
		hint = styled.New("↓ More below", styled.Yellow.Bold(true)).Add(" · ↑/↓ or PgUp/PgDn to scroll", styled.Dim)
	} else if overflows {
		hint = styled.New("↑ More above · ↑/↓ or PgUp/PgDn to scroll", styled.Dim)
	}
	controls := a.controls(pager.Width)
	rows = append(rows, hint)[:max(min(len(rows)+1, at.Height-len(controls)), min(len(rows), 2))] // A low screen drops the hint and then the body.
	if a.explaining {
		cursor := a.message.layOut(pager.Width, true).cursor
		screen.ShowCursor(approvalBar.Width()+cursor.X, at.Y+len(rows)+cursor.Y)
	}
	drawBeside(screen, at, approvalBar, append(rows, controls...))
	return overflows
}
