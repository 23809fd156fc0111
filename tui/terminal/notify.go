package terminal

import (
	"io"
	"strings"
)

// Notify gets the user's attention, unless the terminal is known to have the focus. With desktop
// it asks for a desktop notification that shows text, and otherwise it rings the bell.
func (t *Terminal) Notify(desktop bool, environ []string, text string) {
	if t.focused.Load() {
		return
	}
	if tty, ok := t.Tty(); ok && desktop {
		_, _ = io.WriteString(tty, desktopNotice(environ, text)) // a lost terminal is noticed when it is read
	} else {
		_ = t.Beep()
	}
}

// desktopNotice returns OSC 777 for the terminals that know only that sequence, and OSC 9 for the
// others. It never returns both, because a terminal that knows both would show two notifications.
func desktopNotice(environ []string, text string) string {
	term := Getenv(environ, "TERM")
	notice := "\x1b]9;" + text + "\a"
	if Getenv(environ, "VTE_VERSION") != "" || Getenv(environ, "KONSOLE_VERSION") != "" ||
		strings.HasPrefix(term, "rxvt") || strings.HasPrefix(term, "foot") {
		notice = "\x1b]777;notify;agent;" + strings.ReplaceAll(text, ";", ",") + "\a"
	}
	if Getenv(environ, "TMUX") != "" { // tmux drops the sequence unless allow-passthrough is on, so the bell is rung too
		return "\x1bPtmux;\x1b" + notice + "\x1b\\\a"
	}
	return notice
}
