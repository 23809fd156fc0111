package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/transcript"
	"agent/tui/styled"
)

type button struct {
	label string
	// choice is empty for the button that opens the field for a message.
	choice transcript.Choice
}

// approvalPrompt asks whether a call may run. No letter answers it, so a
// sentence that starts at any moment goes to the draft whole.
type approvalPrompt struct {
	*tview.Box
	request *transcript.Approval
	body    []*styled.Block
	top     place
	// overflows is true while some of the body is out of view.
	overflows bool
	// scrolled is true once the user has moved through the body. Until then Up is the draft's.
	scrolled bool
	buttons  []button
	focus    int
	armed    bool
	// overDraft is true while the draft has text, and so keeps Ctrl+A.
	overDraft bool
	// behindDraft is true while a draft has the keys, and entered once Tab has taken them from it.
	behindDraft, entered bool
	// shownAt is when it was first drawn armed. A key from before was pressed unseen.
	shownAt time.Time
	// message goes with a denial, and has the keys while explaining.
	message    *input
	explaining bool
}

var approvalBar = styled.New("┃ ", styled.Yellow)

// newApprovalPrompt orders the buttons by how much they allow. asker, if not
// empty, heads the body. saves says that a rule can be saved.
func newApprovalPrompt(request *transcript.Approval, asker string, saves bool) *approvalPrompt {
	p := &approvalPrompt{
		Box: tview.NewBox(), request: request, message: newInput("", "Tell the agent what to do instead", nil),
		buttons: []button{{"Deny with a message", ""}, {"Deny", transcript.Deny}, {"Allow once", transcript.AllowOnce}},
	}
	if len(request.Grants) > 0 {
		p.buttons = append(p.buttons, button{"This session", transcript.AllowSession})
		if saves {
			p.buttons = append(p.buttons, button{"Always", transcript.AllowAlways})
		}
	}
	p.focusDeny()

	wrapped := styled.New("↪ ", styled.Dim)
	p.body = slices.Concat(
		[]*styled.Block{ifClipped(p.title())},
		styled.Listing{Style: styled.Magenta, Words: true, Exact: true}.Blocks(asker),
		styled.Listing{First: styled.New("$ ", styled.Dim), Margin: gutter, Wrapped: wrapped, Exact: true}.Blocks(request.Command),
		diffListing{margin: gutter, exact: true}.blocks(transcript.Hunks(request.Diff)),
		styled.Listing{Margin: gutter, Words: true, Exact: true}.Blocks(request.Text),
		[]*styled.Block{fileList(request.Files, gutter), ifClipped(p.rules("Rule: "))},
	)
	return p
}

func (p *approvalPrompt) title() styled.Line {
	return styled.New(exactLine(styled.Head(p.request.Title, 4*glimpse)), styled.Yellow.Bold(true))
}

func (p *approvalPrompt) rules(lead string) styled.Line {
	if len(p.request.Grants) == 0 {
		return nil
	}
	return styled.New(lead, styled.Dim).Add(exactLine(strings.Join(p.request.Grants, ", ")), styled.Plain)
}

// grants is the rules, with what the chosen button does with them where that fits.
func (p *approvalPrompt) grants(width int) styled.Line {
	lead := "Rule for more than once: "
	switch p.choice() {
	case transcript.AllowSession:
		lead = "Allows for this session: "
	case transcript.AllowAlways:
		lead = "Saves for this workspace: "
	}
	if line := p.rules(lead); line.Width() <= width {
		return line
	}
	return p.rules("Rule: ").Clip(width)
}

// ifClipped puts all of a line in the body when its own row has to clip it.
func ifClipped(line styled.Line) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		if line.Width() <= width {
			return nil
		}
		return line.Wrap(width)
	})
}

func (p *approvalPrompt) focusDeny() { p.focus = 1 }

func (p *approvalPrompt) moveFocus(direction int) {
	p.focus = (p.focus + direction + len(p.buttons)) % len(p.buttons)
}

func (p *approvalPrompt) choice() transcript.Choice { return p.buttons[p.focus].choice }

func (p *approvalPrompt) pager(width int) pager {
	return pager{1, func(int) []*styled.Block { return p.body }, width - approvalBar.Width() - 1}
}

func (p *approvalPrompt) scroll(n int) {
	_, _, width, _ := p.GetRect()
	p.top, p.scrolled = p.pager(width).move(p.top, n), p.scrolled || p.overflows
}

func (p *approvalPrompt) page(direction int) {
	_, _, width, height := p.GetRect()
	p.scroll(direction * max(height-p.frameHeight(width)-1, 1))
}

// frameHeight counts the title, the row under the body, and the controls.
func (p *approvalPrompt) frameHeight(width int) int { return 2 + len(p.controls(p.pager(width).width)) }

// height is how many rows would show everything, up to limit.
func (p *approvalPrompt) height(width, limit int) int {
	rows, _ := p.pager(width).read(place{}, limit)
	return min(len(rows)+p.frameHeight(width), limit)
}

// buttonRows shows the chosen button alone when two rows cannot hold them all.
func (p *approvalPrompt) buttonRows(width int) []styled.Line {
	rows, armed := []styled.Line{nil}, p.armed && !p.behindDraft
	for i, b := range p.buttons {
		label := buttonLabel(b.label, i == p.focus, armed)
		if last := rows[len(rows)-1]; len(last) > 0 && last.Width()+label.Width() > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = styled.Join(rows[len(rows)-1], label, styled.Spaces(1))
	}
	if len(rows) > 2 {
		place := fmt.Sprintf(" %d/%d", p.focus+1, len(p.buttons))
		return []styled.Line{buttonLabel(p.buttons[p.focus].label, true, armed).Add(place, styled.Dim).Clip(width)}
	}
	return rows
}

func (p *approvalPrompt) controls(width int) []styled.Line {
	if p.explaining {
		return append(p.message.layOut(width, true).rows, styled.New("Enter to deny with this message · Esc to go back", styled.Dim).Clip(width))
	}
	rows := p.buttonRows(width)
	if len(p.request.Grants) > 0 {
		rows = append(rows, p.grants(width))
	}
	const others = "Esc to deny · ←/→ and Enter to confirm another"
	hint := styled.New("Ctrl+A", styled.Bold).Add(" to allow once · "+others, styled.Dim)
	switch {
	case !p.armed:
		hint = styled.New("Pause typing to answer", styled.Yellow)
	case p.behindDraft:
		hint = styled.New("Tab to answer · Esc to deny", styled.Yellow)
	case p.overDraft:
		hint = styled.New(others, styled.Dim)
	}
	return append(rows, hint.Clip(width))
}

func (p *approvalPrompt) Draw(screen tcell.Screen) {
	x, y, width, height := p.GetRect()
	pager := p.pager(width)
	body, more := pager.view(p.top, max(height-p.frameHeight(width), 1))
	start, _ := pager.read(place{}, 1)
	rows := []styled.Line{p.title().Clip(pager.width)}
	for _, row := range body {
		rows = append(rows, row.Line)
	}
	if len(body) > 0 {
		p.top = body[0].place
		p.overflows = more || p.top != start[0].place
	}
	var hint styled.Line
	if more {
		hint = styled.New("↓ More below", styled.Yellow.Bold(true)).Add(" · ↑/↓ or PgUp/PgDn to scroll", styled.Dim)
	} else if p.overflows {
		hint = styled.New("↑ More above · ↑/↓ or PgUp/PgDn to scroll", styled.Dim)
	}
	controls := p.controls(pager.width)
	rows = append(rows, hint)[:max(min(len(rows)+1, height-len(controls)), min(len(rows), 2))] // on a low screen
	if p.explaining {
		cursor := p.message.layOut(pager.width, true).cursor
		screen.ShowCursor(x+approvalBar.Width()+cursor.X, y+len(rows)+cursor.Y)
	}
	rows = append(rows, controls...)
	drawRows(screen, x, y, width, styled.Hang(approvalBar, approvalBar, rows[:min(len(rows), height)]))
}
