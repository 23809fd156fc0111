package tui

import (
	"cmp"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/prompt"
	"agent/tui/status"
	"agent/tui/styled"
)

// frame works out what a frame shows besides the components: the activity, the hint and the status line.
type frame struct {
	*components
	welcome []styled.Line
}

// Draw implements loop.Handler.
func (f frame) Draw(screen tcell.Screen, now time.Time) time.Time {
	f.loop.Terminal.CaptureMouse(mouse{f.components}.captured())
	f.loop.Terminal.SetTitle(attention{f.components}.title())
	f.updateComposer()
	l := layout{components: f.components}
	l.heldPrompt, l.draftFocused = f.prompts.Prepare(now)
	f.plan.Prepare(f.planState(), now)

	fold, agent := &f.feed.fold, f.commands.Settings.Agent
	l.status = status.Line{
		Activity: f.activity(now), Hint: f.hint(now), Mode: f.session.Mode(), Address: f.options.Companion.Address(),
		Demo: f.options.Demo, Setting: agent.Setting, Usage: fold.Usage, Context: fold.Context, Worktree: f.session.Info().Worktree,
	}
	l.status.Context.Window = cmp.Or(agent.ContextWindow, fold.Context.Window) // The model may have changed since the last reply.
	if f.feed.live && len(fold.Entries) == 0 {
		l.welcome = f.welcome
	}
	l.draw(screen)
	return f.nextChange(now)
}

// planState keeps the choice after a plan hidden until it is known whether auto mode can be offered.
func (f frame) planState() prompt.PlanState {
	if !f.hasPlan() {
		return prompt.PlanState{}
	}
	available, known := f.commands.Modes.AutoAvailable()
	return prompt.PlanState{Shown: known, OffersAuto: available, HasDraft: f.composer.Text() != ""}
}

func (f frame) busySince() time.Time {
	if began := f.commands.Compaction.Began(); !began.IsZero() {
		return began
	}
	return f.feed.runBegan
}

// activity says what the session is doing. It is nil while the session is idle.
func (f frame) activity(now time.Time) styled.Line {
	var name string
	switch asking := f.prompts.Status(); {
	case asking.Open && !f.busy():
		return styled.New("Another session is waiting for you", styled.Cyan)
	case asking.Approval, asking.Question && f.inSheet():
		name = "Waiting for you"
	case asking.Question:
		name = "Waiting for your answer"
	case f.feed.awaitsVisitor:
		name = "Waiting for the visitor"
	case f.commands.Compaction.Running():
		name = "Compacting"
	case f.feed.fold.Running:
		name = "Working"
	default:
		return nil
	}
	return status.Activity(name, now.Sub(f.busySince()), f.stopHint())
}

// stopHint names the key that would stop the work now, if there is one.
func (f frame) stopHint() string {
	switch asking := f.prompts.Status(); {
	case f.inSheet(), f.inMenu(), f.browsing && !asking.Open, asking.Writing: // Esc would go back.
		return ""
	case asking.Approval && f.composer.Text() != "": // Esc would deny, and Ctrl+C would clear the draft.
		return ""
	case asking.Approval:
		return " · Ctrl+C to interrupt"
	case f.commands.Compaction.Running():
		return " · Esc to cancel"
	default:
		return " · Esc to interrupt"
	}
}

// hint names the keys of the component that has the focus. Sheets and prompts name their own.
func (f frame) hint(now time.Time) styled.Line {
	switch draftHint := f.composer.Hint(); {
	case now.Before(f.quitUntil):
		return styled.New("Ctrl+C again to quit", styled.Yellow)
	case f.inSheet():
		return nil
	case f.inMenu():
		return f.composer.MenuHint()
	case f.prompts.Status().Open:
		return nil
	case f.browsing:
		return f.transcript.Hint()
	case draftHint != nil, f.busy():
		return draftHint
	case f.options.ReleaseMouse:
		return styled.New("/help for keys · mouse released (F2)", styled.Dim)
	default:
		return styled.New("/help for keys", styled.Dim)
	}
}

// nextChange returns when a clock on the screen ticks or a wait ends, or zero if neither will happen.
func (f frame) nextChange(now time.Time) time.Time {
	times := []time.Time{f.quitUntil, f.prompts.ArmedAt(), f.plan.ArmedAt()}
	if f.busy() {
		times = append(times, now.Add(time.Second-now.Sub(f.busySince())%time.Second))
	}
	if f.sheets.Ticks() {
		times = append(times, now.Add(time.Second))
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) })
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// layout shares out the rows of one frame. From the top they are: the transcript or a sheet, notices, jobs'
// links, the queue, a prompt, the draft's files, a menu, the draft between two rules, and the status line.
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
	plan := fit(l.plan.Rows(width))
	var menu []styled.Line
	if l.inMenu() {
		menu = fit(l.composer.MenuRows(width-1, free))
	}
	attached := fit(l.composer.AttachedRows(width, l.draftFocused))
	notices := fit(l.notices.Rows(width, !l.busy() && !l.inMenu()))
	queue := fit(l.composer.QueueRows(width))
	links := fit(l.jobs.rows(width))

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
	put(notices, links, queue, plan)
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
