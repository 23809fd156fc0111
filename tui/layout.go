package tui

import (
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/tui/status"
	"agent/tui/styled"
)

// layout shares out the rows of one frame. From the top they are: the transcript or a sheet, notices,
// the queue, a prompt, the draft's files, a menu, the draft between two rules, and the status line.
type layout struct {
	*components
	status       status.Line
	welcome      []styled.Line // shown while the transcript is empty
	heldPrompt   styled.Line   // shown instead of a prompt that waits for a sheet or a menu
	draftFocused bool
}

func (l layout) draw(screen tcell.Screen) {
	screen.HideCursor()
	var held []styled.Line
	if width, _ := screen.Size(); l.heldPrompt != nil {
		held = append(held, l.heldPrompt.Clip(width-1))
	}
	if l.inSheet() {
		l.drawSheet(screen, held)
	} else {
		l.drawConversation(screen, held)
	}
}

// drawSheet gives a sheet that has the focus all but the last few rows.
func (l layout) drawSheet(screen tcell.Screen, held []styled.Line) {
	width, height := screen.Size()
	below := slices.Concat(l.notices.Rows(width, false), held, []styled.Line{l.status.Row(width)})
	below = below[max(len(below)-height/2, 0):]
	l.sheets.Draw(screen, styled.Area{Width: width, Height: height - len(below)}, true)
	styled.DrawRows(screen, 0, height-len(below), width, below)
}

// drawConversation gives out rows in order of importance, and the transcript gets what is left.
func (l layout) drawConversation(screen tcell.Screen, held []styled.Line) {
	width, height := screen.Size()
	free := height
	take := func(wanted int) int {
		taken := max(min(wanted, free), 0)
		free -= taken
		return taken
	}
	fit := func(rows []styled.Line) []styled.Line { return rows[:take(len(rows))] }

	draftRows, statusRows, promptRows := take(1), take(1), 0
	var ruleAbove, ruleBelow []styled.Line
	if height >= 12 {
		ruleAbove, ruleBelow = fit([]styled.Line{styled.Rule(width)}), fit([]styled.Line{styled.Rule(width)})
		if l.status.Activity != nil {
			ruleAbove[0], l.status.Activity = styled.TitledRule(l.status.Activity, width), nil
		}
	}
	showsPrompt, draftLimit := l.prompts.Status().Open && held == nil, height/3
	if showsPrompt {
		draftLimit = min(draftLimit, 3)
	}
	draftRows += take(min(l.composer.Height(width), draftLimit) - 1)
	if showsPrompt {
		// A tall screen keeps a few rows of the conversation that led to the prompt.
		promptRows = take(l.prompts.Height(width, max(free-height/6, min(free, 12))))
	}
	held = fit(held)
	var menu []styled.Line
	if l.inMenu() {
		menu = l.composer.MenuRows(width-1, take(l.composer.MenuHeight()))
	}
	attached := fit(l.composer.AttachedRows(width, l.draftFocused))
	notices := fit(l.notices.Rows(width, !l.busy() && !l.inMenu()))
	queue := fit(l.composer.QueueRows(width))

	y := 0
	next := func(rows int) styled.Area {
		y += rows
		return styled.Area{Y: y - rows, Width: width, Height: rows}
	}
	put := func(groups ...[]styled.Line) {
		for _, rows := range groups {
			styled.DrawRows(screen, 0, next(len(rows)).Y, width, rows)
		}
	}
	l.drawTop(screen, next(free))
	put(notices, queue)
	if showsPrompt {
		l.prompts.Draw(screen, next(promptRows))
	}
	put(held, attached, menu, ruleAbove)
	l.composer.Draw(screen, next(draftRows), l.draftFocused)
	put(ruleBelow, []styled.Line{l.status.Row(width)}[:statusRows])
}

// drawTop draws the transcript or, while the user answers a prompt from within a sheet, that sheet.
func (l layout) drawTop(screen tcell.Screen, at styled.Area) {
	if l.sheets.Top() != nil {
		l.sheets.Draw(screen, at, false)
		return
	}
	if indent := styled.Gutter.Width(); len(l.welcome) <= at.Height {
		styled.DrawRows(screen, indent, 0, at.Width-indent, l.welcome)
	}
	l.transcript.Draw(screen, at, l.browsing)
}
