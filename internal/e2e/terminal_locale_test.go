//go:build unix

package e2e

import (
	"testing"

	model "agent/internal/model/modeltest"
)

func TestShortcutsGoByPositionOnOtherLayouts(t *testing.T) {
	t.Parallel()
	term := newWorld(t, model.Script{}).StartTUI()
	term.Type("один два\x1b[1094::119;5uтри").Sees("› один три") // Ctrl+W on Russian
	term.Type("\x1b[4305::98;3u<").Sees("› один <три")           // Alt+B on Georgian
	term.Type("\x1b[945;5u1 ").Sees("› 1 один <три")             // Ctrl+A on Greek, with no position
	term.Type("\x1b[27;5;1091~2").Sees("› 1 один <три2")         // Ctrl+E as xterm sends it
	term.Type("\x1bи>").Sees("› 1 один <>три2")                  // Alt+B as older terminals send it
	term.Type("\x1b[1089::99;5u").Lacks("один")                  // Ctrl+C
	term.Type("\x1b[1074::100;5u").Sees("[exit 0]")              // Ctrl+D
}

func TestTheTerminalSpeaksUTF8InAnyLocale(t *testing.T) {
	t.Parallel()
	for _, locale := range []string{"LANG=C", "LC_ALL=POSIX", "LC_CTYPE=en_US.ISO-8859-1"} {
		t.Run(locale, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			w.env = append(w.env, locale)
			w.StartTUI().Submit("日本語のテキスト").Sees("re: 日本語のテキスト")
		})
	}
}

func TestATerminalThatIsNotKnownStartsAsXterm(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"xterm-brand-new", ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			w.env = append(w.env, "TERM="+name)
			w.StartTUI().Submit("hello").Sees("re: hello").Quit()
		})
	}
	w := newWorld(t, parrot)
	w.env = append(w.env, "TERM=dumb")
	w.InTerminal().Sees("cannot use this terminal", "[exit 1]")
}
