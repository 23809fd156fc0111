package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/styled"
)

var approvalBar = styled.New("┃ ", styled.Yellow)

func (a *approval) title() styled.Line {
	return styled.New(styled.ExactLine(styled.Head(a.request.Title, 4*styled.Glimpse)), styled.Yellow.Bold(true))
}

func (a *approval) ruleLine(lead string) styled.Line {
	if len(a.request.Grants) == 0 {
		return nil
	}
	return styled.New(lead, styled.Dim).Add(styled.ExactLine(strings.Join(a.request.Grants, ", ")), styled.Plain)
}

// ruleRow names the rules. If there is room, it says what the chosen button does with them, and how to edit them.
func (a *approval) ruleRow(width int) styled.Line {
	// The hints go from the longest to the shortest.
	lead, hints := "Rule: ", []string{" · Ctrl+E to edit", " · Ctrl+E"}
	switch choice := a.button().choice; {
	case choice == transcript.AllowSession:
		lead = "Allows for this session: "
	case choice == transcript.AllowAlways:
		lead = "Saves for this workspace: "
	case a.panel.options.SavesRules:
		hints = slices.Insert(hints, 0, " · Ctrl+E to edit and save")
	}
	line := a.ruleLine(lead)
	if line.Width() > width {
		line = a.ruleLine("Rule: ")
	}
	if a.canEditRules() && !a.needsTab() {
		for _, hint := range hints {
			if hinted := line.Add(hint, styled.Dim); hinted.Width() <= width {
				return hinted
			}
		}
	}
	return line.Clip(width)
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

func (a *approval) pager(width int) styled.Pager {
	return styled.Pager{Items: 1, Blocks: func(int) []*styled.Block { return a.body }, Width: width - approvalBar.Width() - 1}
}

// frameHeight counts the title, the row under the body, and the controls.
func (a *approval) frameHeight(width int) int { return 2 + len(a.controls(a.pager(width).Width)) }

func (a *approval) height(width, limit int) int {
	rows, _ := a.pager(width).Read(styled.Place{}, limit)
	return min(len(rows)+a.frameHeight(width), limit)
}

// buttonRows shows the chosen button alone when two rows cannot hold them all. The button
// for auto mode has a further row, which it shares with its description.
func (a *approval) buttonRows(width int) []styled.Line {
	armed := a.armed && !a.needsTab()
	var labels []styled.Line
	for i, b := range a.buttons {
		labels = append(labels, buttonLabel(b.label, i == a.chosen, armed))
	}
	var autoRow []styled.Line
	if last := len(labels) - 1; a.offersAuto() {
		autoRow, labels = []styled.Line{labels[last].Add(" "+a.aboutAuto(), styled.Dim).Clip(width)}, labels[:last]
	}
	rows := flowButtons(labels, width)
	if len(rows) > 2 {
		place := fmt.Sprintf(" %d/%d", a.chosen+1, len(a.buttons))
		rows = []styled.Line{buttonLabel(a.button().label, true, armed).Add(place, styled.Dim).Clip(width)}
		if a.button().mode != "" {
			rows = append(rows, styled.New(a.aboutAuto(), styled.Dim).Clip(width))
		}
		return rows
	}
	return append(rows, autoRow...)
}

func (a *approval) aboutAuto() string {
	switch {
	case a.button().mode != "" && a.panel.options.SavesRules:
		return "Remembered for this workspace; the call then runs"
	case a.button().mode != "", a.panel.options.State().HasDraft, a.needsTab():
		return "Edits and sandboxed commands run unasked"
	default:
		return "Edits and sandboxed commands run unasked · Ctrl+T"
	}
}

// controls returns the rows under the body. An open field's rows come first.
func (a *approval) controls(width int) (rows []styled.Line) {
	if a.field != nil {
		rows = a.field.layOut(width, true).rows
	} else {
		rows = a.buttonRows(width)
		if len(a.request.Grants) > 0 {
			rows = append(rows, a.ruleRow(width))
		}
	}
	if a.request.Unsandboxed {
		rows = append(rows, styled.New(view.UnsandboxedWarning, styled.Yellow).Clip(width))
	}
	return append(append(rows, refusalLines(a.refusal, width)...), a.hint().Clip(width))
}

func (a *approval) hint() styled.Line {
	const others = "Esc to deny · ←/→ and Enter to confirm another"
	switch {
	case a.field == a.rules && a.button().choice == transcript.AllowAlways:
		return styled.New("Enter to save for this workspace · "+a.rules.hint()+" · Esc to go back", styled.Dim)
	case a.field == a.rules:
		return styled.New("Enter to allow for this session · "+a.rules.hint()+" · Esc to go back", styled.Dim)
	case a.field != nil:
		return styled.New("Enter to deny with this message · Esc to go back", styled.Dim)
	case !a.armed:
		return styled.New("Pause typing to answer", styled.Yellow)
	case a.needsTab():
		return styled.New("Tab to answer · Esc to deny", styled.Yellow)
	case a.panel.options.State().HasDraft:
		return styled.New(others, styled.Dim)
	case a.request.Host != "":
		return styled.New("Ctrl+A", styled.Bold).Add(" for this session · "+others, styled.Dim)
	default:
		return styled.New("Ctrl+A", styled.Bold).Add(" to allow once · "+others, styled.Dim)
	}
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
	if a.field != nil {
		cursor := a.field.layOut(pager.Width, true).cursor
		screen.ShowCursor(approvalBar.Width()+cursor.X, at.Y+len(rows)+cursor.Y)
	}
	drawBeside(screen, at, approvalBar, append(rows, controls...))
	return overflows
}
