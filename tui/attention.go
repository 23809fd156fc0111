package tui

import (
	"strings"

	"agent/internal/transcript"
	"agent/tui/styled"
)

const needsYou = "Needs you"

// attention tells a user who is looking elsewhere what the session is doing: by the window's title, and by the bell.
type attention struct{ *components }

// caption joins a state, if there is one, and the session's title. The result is safe
// inside an escape sequence, where tcell would take "$<" for the start of a delay.
func (a attention) caption(state string) string {
	name := "agent"
	if title := a.session.Info().Title; title != "" && len(a.feed.fold.Entries) > 0 {
		name = strings.ReplaceAll(styled.Inline(styled.Head(title, 200)), "$<", "$ <") + " · agent"
	}
	if state == "" {
		return name
	}
	return state + " · " + name
}

// title returns the window's title. It has no clock, so it changes only with the state.
func (a attention) title() string {
	switch {
	case a.prompts.Status().Open:
		return a.caption(needsYou)
	case a.busy():
		return a.caption("Working")
	default:
		return a.caption("")
	}
}

// announce notifies the user of an event after which the agent waits for them.
func (a attention) announce(e transcript.Event) {
	switch body := e.Body.(type) {
	case transcript.Approval:
		a.notify(needsYou)
	case transcript.Question:
		if body.Recipient == "" {
			a.notify(needsYou)
		}
	case transcript.Result:
		switch {
		case e.Actor != "", a.watching(), body.Status == transcript.Interrupted:
		case body.Status != transcript.Completed:
			a.notify("Failed")
		case len(a.feed.fold.Queue) == 0:
			a.notify("Finished")
		}
	}
}

func (a attention) notify(state string) {
	if !a.options.Quiet {
		a.loop.Terminal.Notify(a.options.DesktopNotices, a.options.Environ, a.caption(state))
	}
}
