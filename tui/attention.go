package tui

import (
	"cmp"
	"io"
	"strings"

	"agent/internal/config"
	"agent/internal/transcript"
	"agent/tui/styled"
)

const needsYou = "Needs you"

// caption is a state, if there is one, and the session's title, as text that is
// safe inside an escape sequence. tcell would take "$<" for the start of a delay.
func (c *controller) caption(state string) string {
	name := "agent"
	if title := c.session.Info().Title; title != "" && len(c.fold.Entries) > 0 {
		name = strings.ReplaceAll(inline(styled.Head(title, 200)), "$<", "$ <") + " · agent"
	}
	if state == "" {
		return name
	}
	return state + " · " + name
}

// title is the terminal's. It has no clock, so it changes only with the state.
func (c *controller) title() string {
	switch {
	case c.prompt() != nil:
		return c.caption(needsYou)
	case c.busy():
		return c.caption("Working")
	default:
		return c.caption("")
	}
}

// announce calls the user back for a live event that leaves the next move to them.
func (c *controller) announce(e transcript.Event) {
	switch body := e.Body.(type) {
	case transcript.Approval:
		c.notify(needsYou)
	case transcript.Question:
		if body.Recipient == "" {
			c.notify(needsYou)
		}
	case transcript.Result:
		switch {
		case e.Actor != "", c.watching(), body.Status == transcript.Interrupted:
		case body.Status != transcript.Completed:
			c.notify("Failed")
		case len(c.fold.Queue) == 0:
			c.notify("Finished")
		}
	}
}

func (c *controller) notify(state string) {
	way := cmp.Or(c.options.Settings.Notify, config.NotifyBell)
	if way == config.NotifyOff || c.term.focused.Load() {
		return
	}
	if tty, ok := c.term.Tty(); ok && way == config.NotifyDesktop {
		_, _ = io.WriteString(tty, desktopNotice(c.options.Environ, c.caption(state))) // the reader notices a terminal that is gone
	} else {
		_ = c.term.Beep()
	}
}

// desktopNotice is OSC 777 for the terminals that know only that, and else OSC 9.
// Some know both, and would show two.
func desktopNotice(environ []string, text string) string {
	term := getenv(environ, "TERM")
	notice := "\x1b]9;" + text + "\a"
	if getenv(environ, "VTE_VERSION") != "" || getenv(environ, "KONSOLE_VERSION") != "" ||
		strings.HasPrefix(term, "rxvt") || strings.HasPrefix(term, "foot") {
		notice = "\x1b]777;notify;agent;" + strings.ReplaceAll(text, ";", ",") + "\a"
	}
	if getenv(environ, "TMUX") != "" { // which drops it unless allow-passthrough is on, so the bell goes too
		return "\x1bPtmux;\x1b" + notice + "\x1b\\\a"
	}
	return notice
}
