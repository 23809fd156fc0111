package tui

import (
	"cmp"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

func (c *controller) draw(screen tcell.Screen, now time.Time) time.Time {
	width, _ := screen.Size()
	c.term.captureMouse(c.wantsMouse())
	c.composer.focused = !c.browsing
	held := c.holdPrompt()
	if p := c.approval; p != nil && held == nil {
		p.armed = !now.Before(c.arming.armedAt())
		if p.shownAt.IsZero() && p.armed {
			p.shownAt = now
		}
		p.behindDraft = c.behindDraft()
		c.composer.focused = c.arming.typing(now) || p.behindDraft
	}
	if c.question != nil && held == nil {
		c.offerFocus(now)
		c.composer.focused = !c.question.focused()
	}

	s := scenery{held: held, dismissible: !c.busy() && !c.inSheet() && !c.inMenu()}
	c.setComposer(&s, width)
	s.status = status{
		activity: c.activity(now), address: c.companion.Address(), demo: c.demo,
		setting: c.setting, usage: c.fold.Usage, context: c.fold.Context,
	}
	s.status.context.Window = cmp.Or(c.contextWindow, c.fold.Context.Window) // the model may have changed since
	if c.caughtUp && len(c.fold.Entries) == 0 {
		s.welcome = c.welcome
	}
	c.window.draw(screen, s)
	return c.nextChange(now)
}

func (c *controller) busySince() time.Time {
	if c.compaction != nil {
		return c.compaction.began
	}
	return c.runBegan
}

func (c *controller) activity(now time.Time) styled.Line {
	elapsed := now.Sub(c.busySince())
	switch {
	case now.Before(c.quitUntil):
		return styled.New("Ctrl+C again to quit", styled.Yellow)
	case c.inSheet() && c.prompt() != nil:
		return styled.New("Waiting for you", styled.Cyan)
	case c.inSheet() && c.busy():
		return activity("Working", elapsed, "")
	case c.inSheet():
		return nil
	case c.composerHint() != nil:
		return c.composerHint()
	case c.approval != nil && !c.busy():
		return styled.New("Another session is waiting for you", styled.Cyan)
	case c.approval != nil && c.composer.text != "": // where Ctrl+C clears the draft
		return activity("Waiting for you", elapsed, "")
	case c.approval != nil:
		return activity("Waiting for you", elapsed, " · Ctrl+C to interrupt")
	case c.question != nil:
		return activity("Waiting for your answer", elapsed, " · Esc to interrupt")
	case c.transcriptHint() != nil:
		return c.transcriptHint()
	case c.compaction != nil:
		return activity("Compacting", elapsed, " · Esc to cancel")
	case c.fold.Running:
		return activity("Working", elapsed, " · Esc to interrupt")
	default:
		return styled.New("/help for keys", styled.Dim)
	}
}

// nextChange is when a clock ticks or a wait ends. It is zero while idle.
func (c *controller) nextChange(now time.Time) time.Time {
	times := []time.Time{c.quitUntil}
	if c.busy() {
		times = append(times, now.Add(time.Second-now.Sub(c.busySince())%time.Second))
	}
	if s := c.sheet(); s != nil && s.ticks() {
		times = append(times, now.Add(time.Second))
	}
	if c.approval != nil {
		times = append(times, c.arming.armedAt())
	}
	if c.question != nil {
		times = append(times, c.questionArmedAt())
	}
	if times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) }); len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
