package prompt

import (
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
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
	// message is sent with a denial, and rules are those that the user may edit before granting them.
	message input
	rules   *ruleEditor
	// field is the one of those two that replaces the buttons and has the focus, or nil.
	field field
	// refusal says why the last answer was not accepted.
	refusal string
	// armed is false in a frame that is drawn while the user is typing.
	armed bool
	// scrolled is true once the user has moved through the body. Until then Up goes to the draft.
	scrolled bool
	// entered is true once Tab has moved the focus here from the draft or the transcript.
	entered bool
	// shownAt is when the approval was first drawn armed. An earlier key was pressed without seeing it.
	shownAt time.Time
}

// field is a place to type in.
type field interface {
	inserter
	Text() string
	key(*tcell.EventKey) bool
	layOut(width int, focused bool) layout
}

type button struct {
	label string
	// choice is empty for the button that opens the field for a message.
	choice transcript.Choice
	// mode is set if the button allows the call by changing to that mode.
	mode session.Mode
}

// grantsRules reports whether the button adds the approval's rules.
func (b button) grantsRules() bool {
	return b.choice == transcript.AllowSession || b.choice == transcript.AllowAlways
}

// denyButton is the index of the button that is chosen at first.
const denyButton = 1

// buttonsFor orders the answers by how much they allow.
func buttonsFor(request *transcript.Approval, savesRules bool) []button {
	buttons := []button{{label: "Deny with a message"}, {label: "Deny", choice: transcript.Deny}}
	if request.Host == "" { // A host is never allowed for less than the session.
		buttons = append(buttons, button{label: "Allow once", choice: transcript.AllowOnce})
	}
	if len(request.Grants) > 0 {
		buttons = append(buttons, button{label: "This session", choice: transcript.AllowSession})
		if savesRules {
			buttons = append(buttons, button{label: "Always", choice: transcript.AllowAlways})
		}
	}
	if slices.Contains(request.Modes, string(session.Auto)) {
		buttons = append(buttons, button{"Switch to auto", transcript.AllowOnce, session.Auto})
	}
	return buttons
}

func newApproval(p *Panel) *approval {
	request := p.request.Approval
	a := &approval{
		panel: p, guard: p.options.Guard, request: request, chosen: denyButton,
		buttons: buttonsFor(request, p.options.SavesRules), rules: newRuleEditor(request.Grants),
	}
	a.message.Placeholder = "Tell the agent what to do instead"

	wrapped := styled.New("↪ ", styled.Dim)
	a.body = slices.Concat(
		[]*styled.Block{ifClipped(a.title())},
		styled.Listing{Style: styled.Magenta, Words: true, Exact: true}.Blocks(p.request.Asker),
		styled.Listing{First: styled.New("$ ", styled.Dim), Margin: styled.Gutter, Wrapped: wrapped, Exact: true}.Blocks(request.Command),
		diff.Listing{Margin: styled.Gutter, Exact: true}.Blocks(view.Hunks(request.Diff)),
		styled.Listing{Margin: styled.Gutter, Words: true, Exact: true}.Blocks(request.Text),
		[]*styled.Block{styled.FileList(request.Files, styled.Gutter), ifClipped(a.ruleLine("Rule: "))},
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
	return a.field == nil && !a.panel.options.State().Browsing && (a.guard.typing(now) || a.needsTab())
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
	case a.field != nil:
		a.fieldKey(key)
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

// action returns what a key does, or nil if the key is not for the approval. Ctrl+A, Ctrl+E and Ctrl+T
// can act by themselves because they do nothing in an empty draft. For the same reason Up must reach
// the draft: a user who recalls a message and then presses Ctrl+A wants to go to its start.
func (a *approval) action(key *tcell.EventKey) func() {
	hasDraft := a.panel.options.State().HasDraft
	switch k := key.Key(); {
	case k == tcell.KeyEsc:
		return func() {
			if a.panel.request.OtherSession == "" {
				a.guard.denied = key.When()
			}
			a.decide(transcript.Decision{Choice: transcript.Deny})
		}
	case a.needsTab() && k == tcell.KeyTab:
		return func() { a.entered = true }
	case a.needsTab():
		return nil
	case k == tcell.KeyCtrlA && !hasDraft:
		return func() { a.decide(transcript.Decision{Choice: transcript.AllowOnce}) }
	case k == tcell.KeyCtrlE && a.canEditRules():
		return a.editRules
	case k == tcell.KeyCtrlT && !hasDraft && a.offersAuto():
		return func() { a.chosen = len(a.buttons) - 1 }
	case edit.IsEnter(key) && a.button().choice == "":
		return func() { a.field = &a.message }
	case edit.IsEnter(key):
		return func() { a.decide(transcript.Decision{Choice: a.button().choice, Mode: string(a.button().mode)}) }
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

func (a *approval) button() button { return a.buttons[a.chosen] }

func (a *approval) moveChoice(direction int) {
	a.chosen = (a.chosen + direction + len(a.buttons)) % len(a.buttons)
}

// offersAuto reports whether the last button switches to auto mode.
func (a *approval) offersAuto() bool { return a.buttons[len(a.buttons)-1].mode != "" }

// canEditRules reports whether Ctrl+E is for the approval. Above a draft, it is only once a button with rules is chosen.
func (a *approval) canEditRules() bool {
	return a.button().grantsRules() || len(a.request.Grants) > 0 && !a.panel.options.State().HasDraft
}

// editRules opens the rules for editing. They will be granted for as long as the chosen button says, or else for as long as is offered.
func (a *approval) editRules() {
	if !a.button().grantsRules() {
		for i, b := range a.buttons {
			if b.grantsRules() {
				a.chosen = i
			}
		}
	}
	a.field = a.rules
}

// fieldKey handles a key in the field for a denial's message, or in the rules.
func (a *approval) fieldKey(key *tcell.EventKey) {
	a.refusal = ""
	switch {
	case key.Key() == tcell.KeyEsc, key.Key() == tcell.KeyCtrlC:
		if a.field == a.rules {
			a.rules, a.chosen = newRuleEditor(a.request.Grants), denyButton
		}
		a.field, a.guard.answered = nil, key.When() // so that a second Esc does not deny
	case !edit.IsEnter(key):
		a.field.key(key)
	case strings.TrimSpace(a.field.Text()) == "":
	case a.field == a.rules:
		a.decide(transcript.Decision{Choice: a.button().choice, Grants: a.rules.edited()})
	default:
		a.decide(transcript.Decision{Choice: transcript.Deny, Message: a.message.Text()})
	}
}

func (a *approval) decide(decision transcript.Decision) {
	decision.ID = a.request.ID
	if err := a.panel.options.Responder.Decide(a.panel.request, decision); err != nil {
		a.refusal = err.Error()
	} else {
		a.panel.answered()
	}
	a.guard.answered = time.Now()
}

func (a *approval) close(answeredHere bool) {
	if answeredHere {
		return
	}
	a.guard.withdrawn = time.Now()
	if a.panel.Status().Writing {
		a.panel.abandon("approval", a.field.Text())
	}
}

func (a *approval) scroll(n int) {
	a.top, a.scrolled = a.pager(a.panel.area.Width).Move(a.top, n), a.scrolled || a.panel.overflows
}

func (a *approval) page(direction int) {
	at := a.panel.area
	a.scroll(direction * max(at.Height-a.frameHeight(at.Width)-1, 1))
}
