package tui

import (
	"cmp"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/status"
	"agent/tui/styled"
)

// frame works out what a frame shows besides the components: the activity, the hint and the status line.
type frame struct {
	*components
	shortcuts *shortcuts
	welcome   []styled.Line
}

// Draw implements loop.Handler.
func (f frame) Draw(screen tcell.Screen, now time.Time) time.Time {
	f.loop.Terminal.CaptureMouse(mouse{f.components}.captured())
	f.loop.Terminal.SetTitle(attention{f.components}.title())
	f.updateComposer()
	l := layout{components: f.components}
	l.heldPrompt, l.draftFocused = f.prompts.Prepare(now)

	fold, agent := &f.feed.fold, f.commands.Settings.Agent
	l.status = status.Line{
		Activity: f.activity(now), Hint: f.hint(now), Mode: f.session.Mode(), Address: f.options.Companion.Address(),
		Demo: f.options.Demo, Setting: agent.Setting, Usage: fold.Usage, Context: fold.Context,
	}
	l.status.Context.Window = cmp.Or(agent.ContextWindow, fold.Context.Window) // The model may have changed since the last reply.
	if f.feed.live && len(fold.Entries) == 0 {
		l.welcome = f.welcome
	}
	l.draw(screen)
	return f.nextChange(now)
}

func (f frame) busySince() time.Time {
	if f.commands.Compaction.Running() {
		return f.commands.Compaction.Began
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
	case f.inSheet(), f.inMenu(), f.browsing && !asking.Open, asking.Explaining: // Esc would go back.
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
	case now.Before(f.shortcuts.quitUntil):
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
	times := []time.Time{f.shortcuts.quitUntil, f.prompts.ArmedAt()}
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
