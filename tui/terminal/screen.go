package terminal

import (
	"os"
	"strings"

	"github.com/gdamore/tcell/v2"
)

// fallbackTerm is assumed when this system has no terminfo entry for $TERM. Every newer terminal can emulate it.
const fallbackTerm = "xterm-256color"

// newScreen returns a tcell screen. Where there is a terminal device, its input passes through
// pasteReader, escapeSplitter and layoutTranslator, in that order.
func newScreen() (tcell.Screen, error) {
	assumeUTF8()
	if device, err := tcell.NewDevTty(); err == nil {
		if screen, err := screenOn(&layoutTranslator{Tty: &escapeSplitter{Tty: &pasteReader{Tty: device}}}); err == nil {
			return screen, nil
		}
		_ = device.Close()
	}
	return tcell.NewScreen()
}

func screenOn(tty tcell.Tty) (tcell.Screen, error) {
	screen, err := tcell.NewTerminfoScreenFromTty(tty)
	if err == nil || os.Getenv("TERM") == "dumb" { // "dumb" means that the cursor cannot be moved
		return screen, err
	}
	info, err := tcell.LookupTerminfo(fallbackTerm)
	if err != nil {
		return nil, err
	}
	return tcell.NewTerminfoScreenFromTtyTerminfo(tty, info)
}

// assumeUTF8 has tcell use UTF-8 whatever the locale says. Terminals use UTF-8, while
// a container or an SSH login often has the locale C, or one with a charset that tcell lacks.
func assumeUTF8() {
	utf8 := tcell.GetEncoding("UTF-8")
	tcell.RegisterEncoding("US-ASCII", utf8) // tcell's name for the charset of C and POSIX
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		locale, _, _ := strings.Cut(os.Getenv(name), "@")
		if _, charset, named := strings.Cut(locale, "."); named {
			tcell.RegisterEncoding(charset, utf8)
		}
	}
}
