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
	c.term.entitle(c.title())
	c.composer.focused = !c.browsing
	held := c.holdPrompt()
	if p := c.approval; p != nil && held == nil {
		p.armed = !now.Before(c.arming.armedAt())
		if p.shownAt.IsZero() && p.armed {
			p.shownAt = now
		}
		p.behindDraft, p.overDraft = c.behindDraft(), c.composer.text != ""
		c.composer.focused = !p.explaining && !c.browsing && (c.arming.typing(now) || p.behindDraft)
	}
	if c.question != nil && held == nil {
		c.offerFocus(now)
		c.composer.focused = !c.question.focused()
	}

	s := scenery{held: held, dismissible: !c.busy() && !c.inSheet() && !c.inMenu()}
	c.setComposer(&s, width)
	s.status = status{
		activity: c.activity(now), hint: c.hint(now), mode: c.session.Mode(), address: c.companion.Address(), demo: c.demo,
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

// activity is what the session is doing, and nil while it is idle.
func (c *controller) activity(now time.Time) styled.Line {
	elapsed, stop := now.Sub(c.busySince()), " · Esc to interrupt"
	switch {
	case c.inSheet(), c.inMenu(), c.browsing && c.prompt() == nil, c.explaining(): // where Esc goes back
		stop = ""
	case c.approval != nil && c.composer.text != "": // where Ctrl+C clears the draft
		stop = ""
	case c.approval != nil:
		stop = " · Ctrl+C to interrupt"
	case c.compaction != nil:
		stop = " · Esc to cancel"
	}
	switch {
	case c.prompt() != nil && !c.busy():
		return styled.New("Another session is waiting for you", styled.Cyan)
	case c.approval != nil, c.question != nil && c.inSheet():
		return activity("Waiting for you", elapsed, stop)
	case c.question != nil:
		return activity("Waiting for your answer", elapsed, stop)
	case c.awaitsVisitor:
		return activity("Waiting for the visitor", elapsed, stop)
	case c.compaction != nil:
		return activity("Compacting", elapsed, stop)
	case c.fold.Running:
		return activity("Working", elapsed, stop)
	default:
		return nil
	}
}

// hint names the keys of whatever has the focus, unless that does so itself.
func (c *controller) hint(now time.Time) styled.Line {
	switch {
	case now.Before(c.quitUntil):
		return styled.New("Ctrl+C again to quit", styled.Yellow)
	case c.inSheet():
		return nil
	case c.composerHint() != nil:
		return c.composerHint()
	case c.prompt() != nil:
		return nil
	case c.transcriptHint() != nil:
		return c.transcriptHint()
	case c.busy():
		return nil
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
