package terminal

import "testing"

func TestADesktopNoticeSuitsTheTerminal(t *testing.T) {
	for variable, want := range map[string]string{
		"TERM=xterm-kitty": "\x1b]9;a;b\a", "TERM=foot": "\x1b]777;notify;agent;a,b\a", "TMUX=x": "\x1bPtmux;\x1b\x1b]9;a;b\a\x1b\\\a",
	} {
		if got := desktopNotice([]string{variable}, "a;b"); got != want {
			t.Errorf("with %s: %q, want %q", variable, got, want)
		}
	}
}
