package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/diff"
	"agent/tui/styled"
)

type button struct {
	label string
	// choice is empty for the button that opens the field for a message.
	choice transcript.Choice
}

// denyButton is the index of the button that is chosen at first.
const denyButton = 1

// approvalView is how an approval looks: a title, a body that scrolls, and the buttons.
type approvalView struct {
	request *transcript.Approval
	body    []*styled.Block
	top     styled.Place
	buttons []button
	chosen  int
	// armed is false while the user is typing.
	armed bool
	// hasDraft is true while the draft has text, and behindDraft while the user must press Tab before answering.
	hasDraft, behindDraft bool
	// message is sent with a denial. Its field replaces the buttons while explaining is true.
	message    *input
	explaining bool
}

var approvalBar = styled.New("┃ ", styled.Yellow)

// newApprovalView orders the buttons by how much they allow.
func newApprovalView(r Request, savesRules bool) approvalView {
	request := r.Approval
	v := approvalView{
		request: request, chosen: denyButton, message: newInput("", "Tell the agent what to do instead", nil),
		buttons: []button{{"Deny with a message", ""}, {"Deny", transcript.Deny}, {"Allow once", transcript.AllowOnce}},
	}
	if len(request.Grants) > 0 {
		v.buttons = append(v.buttons, button{"This session", transcript.AllowSession})
		if savesRules {
			v.buttons = append(v.buttons, button{"Always", transcript.AllowAlways})
		}
	}

	wrapped := styled.New("↪ ", styled.Dim)
	v.body = slices.Concat(
		[]*styled.Block{ifClipped(v.title())},
		styled.Listing{Style: styled.Magenta, Words: true, Exact: true}.Blocks(r.Asker),
		styled.Listing{First: styled.New("$ ", styled.Dim), Margin: styled.Gutter, Wrapped: wrapped, Exact: true}.Blocks(request.Command),
		diff.Listing{Margin: styled.Gutter, Exact: true}.Blocks(view.Hunks(request.Diff)),
		styled.Listing{Margin: styled.Gutter, Words: true, Exact: true}.Blocks(request.Text),
		[]*styled.Block{styled.FileList(request.Files, styled.Gutter), ifClipped(v.rules("Rule: "))},
	)
	return v
}

func (v *approvalView) title() styled.Line {
	return styled.New(styled.ExactLine(styled.Head(v.request.Title, 4*styled.Glimpse)), styled.Yellow.Bold(true))
}

func (v *approvalView) rules(lead string) styled.Line {
	if len(v.request.Grants) == 0 {
		return nil
	}
	return styled.New(lead, styled.Dim).Add(styled.ExactLine(strings.Join(v.request.Grants, ", ")), styled.Plain)
}

// grants returns the row that names the rules. If there is room, it says what the chosen button does with them.
func (v *approvalView) grants(width int) styled.Line {
	lead := "Rule for more than once: "
	switch v.choice() {
	case transcript.AllowSession:
		lead = "Allows for this session: "
	case transcript.AllowAlways:
		lead = "Saves for this workspace: "
	}
	if line := v.rules(lead); line.Width() <= width {
		return line
	}
	return v.rules("Rule: ").Clip(width)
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

func (v *approvalView) moveChoice(direction int) {
	v.chosen = (v.chosen + direction + len(v.buttons)) % len(v.buttons)
}

func (v *approvalView) choice() transcript.Choice { return v.buttons[v.chosen].choice }

func (v *approvalView) pager(width int) styled.Pager {
	return styled.Pager{Items: 1, Blocks: func(int) []*styled.Block { return v.body }, Width: width - approvalBar.Width() - 1}
}

// frameHeight counts the title, the row under the body, and the controls.
func (v *approvalView) frameHeight(width int) int { return 2 + len(v.controls(v.pager(width).Width)) }

func (v *approvalView) height(width, limit int) int {
	rows, _ := v.pager(width).Read(styled.Place{}, limit)
	return min(len(rows)+v.frameHeight(width), limit)
}

// buttonRows shows the chosen button alone when two rows cannot hold them all.
func (v *approvalView) buttonRows(width int) []styled.Line {
	rows, armed := []styled.Line{nil}, v.armed && !v.behindDraft
	for i, b := range v.buttons {
		label := buttonLabel(b.label, i == v.chosen, armed)
		if last := rows[len(rows)-1]; len(last) > 0 && last.Width()+label.Width() > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = styled.Join(rows[len(rows)-1], label, styled.Spaces(1))
	}
	if len(rows) > 2 {
		place := fmt.Sprintf(" %d/%d", v.chosen+1, len(v.buttons))
		return []styled.Line{buttonLabel(v.buttons[v.chosen].label, true, armed).Add(place, styled.Dim).Clip(width)}
	}
	return rows
}

func (v *approvalView) controls(width int) []styled.Line {
	if v.explaining {
		return append(v.message.layOut(width, true).rows, styled.New("Enter to deny with this message · Esc to go back", styled.Dim).Clip(width))
	}
	rows := v.buttonRows(width)
	if len(v.request.Grants) > 0 {
		rows = append(rows, v.grants(width))
	}
	const others = "Esc to deny · ←/→ and Enter to confirm another"
	hint := styled.New("Ctrl+A", styled.Bold).Add(" to allow once · "+others, styled.Dim)
	switch {
	case !v.armed:
		hint = styled.New("Pause typing to answer", styled.Yellow)
	case v.behindDraft:
		hint = styled.New("Tab to answer · Esc to deny", styled.Yellow)
	case v.hasDraft:
		hint = styled.New(others, styled.Dim)
	}
	return append(rows, hint.Clip(width))
}

func (v *approvalView) draw(screen tcell.Screen, at styled.Area) (overflows bool) {
	pager := v.pager(at.Width)
	body, more := pager.View(v.top, max(at.Height-v.frameHeight(at.Width), 1))
	start, _ := pager.Read(styled.Place{}, 1)
	rows := []styled.Line{v.title().Clip(pager.Width)}
	for _, row := range body {
		rows = append(rows, row.Line)
	}
	if len(body) > 0 {
		v.top = body[0].Place
		overflows = more || v.top != start[0].Place
	}
	var hint styled.Line
	if more {
		hint = styled.New("↓ More below", styled.Yellow.Bold(true)).Add(" · ↑/↓ or PgUp/PgDn to scroll", styled.Dim)
	} else if overflows {
		hint = styled.New("↑ More above · ↑/↓ or PgUp/PgDn to scroll", styled.Dim)
	}
	controls := v.controls(pager.Width)
	rows = append(rows, hint)[:max(min(len(rows)+1, at.Height-len(controls)), min(len(rows), 2))] // A low screen drops the hint and then the body.
	if v.explaining {
		cursor := v.message.layOut(pager.Width, true).cursor
		screen.ShowCursor(approvalBar.Width()+cursor.X, at.Y+len(rows)+cursor.Y)
	}
	drawBeside(screen, at, approvalBar, append(rows, controls...))
	return overflows
}
