package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/transcript"
	"agent/tui/styled"
)

type button struct {
	label  string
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
	buttons   []button
	focus     int
	armed     bool
	// behindDraft is true while a draft has the keys, and entered once Tab has taken them from it.
	behindDraft, entered bool
	// shownAt is when it was first drawn armed. A key from before was pressed unseen.
	shownAt time.Time
}

var approvalBar = styled.New("┃ ", styled.Yellow)

func newApprovalPrompt(request *transcript.Approval) *approvalPrompt {
	p := &approvalPrompt{Box: tview.NewBox(), request: request, buttons: []button{{"Allow once", transcript.AllowOnce}}}
	if len(request.Grants) > 0 {
		p.buttons = append(p.buttons, button{"Allow for the session", transcript.AllowSession})
	}
	p.buttons = append(p.buttons, button{"Deny", transcript.Deny})
	p.focusDeny()

	wrapped := styled.New("↪ ", styled.Dim)
	p.body = slices.Concat(
		[]*styled.Block{ifClipped(p.title())},
		styled.Listing{First: styled.New("$ ", styled.Dim), Margin: gutter, Wrapped: wrapped, Exact: true}.Blocks(request.Command),
		diffListing{margin: gutter, exact: true}.blocks(hunks(request.Diff)),
		styled.Listing{Margin: gutter, Words: true, Exact: true}.Blocks(request.Text),
		[]*styled.Block{fileList(request.Files, gutter), ifClipped(p.grants())},
	)
	return p
}

func (p *approvalPrompt) title() styled.Line {
	return styled.New(exactLine(styled.Head(p.request.Title, 4*glimpse)), styled.Yellow.Bold(true))
}

func (p *approvalPrompt) grants() styled.Line {
	if len(p.request.Grants) == 0 {
		return nil
	}
	return styled.New("For the session, also allows ", styled.Dim).Add(exactLine(strings.Join(p.request.Grants, ", ")), styled.Plain)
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

func (p *approvalPrompt) focusDeny() { p.focus = len(p.buttons) - 1 }

func (p *approvalPrompt) moveFocus(direction int) {
	p.focus = (p.focus + direction + len(p.buttons)) % len(p.buttons)
}

func (p *approvalPrompt) choice() transcript.Choice { return p.buttons[p.focus].choice }

func (p *approvalPrompt) pager(width int) pager {
	return pager{1, func(int) []*styled.Block { return p.body }, width - approvalBar.Width() - 1}
}

func (p *approvalPrompt) scroll(n int) {
	_, _, width, _ := p.GetRect()
	p.top = p.pager(width).move(p.top, n)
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

func (p *approvalPrompt) controls(width int) []styled.Line {
	rows := []styled.Line{nil}
	for i, b := range p.buttons {
		label := buttonLabel(b.label, i == p.focus, p.armed && !p.behindDraft)
		if last := rows[len(rows)-1]; len(last) > 0 && last.Width()+label.Width() > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = styled.Join(rows[len(rows)-1], label, styled.Spaces(1))
	}
	if grants := p.grants(); grants != nil {
		rows = append(rows, grants.Clip(width))
	}
	hint := styled.New("Pause typing to answer", styled.Yellow)
	if p.armed && p.behindDraft {
		hint = styled.New("Tab to answer · Esc to deny", styled.Yellow)
	} else if p.armed {
		hint = styled.New("←/→ to choose · Enter to confirm · Esc to deny", styled.Dim)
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
	rows = append(append(rows, hint), p.controls(pager.width)...)
	drawRows(screen, x, y, width, styled.Hang(approvalBar, approvalBar, rows[:min(len(rows), height)]))
}
