//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"agent/internal/model/modeltest"
)

const copiedReply = "Run **this**, 漢字:\n\n```sh\nmake test\n```"

// Over SSH the terminal's own sequence is the only way, so tmux plays the terminal here.
func TestCopyReachesTheTerminal(t *testing.T) {
	term := newWorld(t, modeltest.Says(copiedReply)).StartTUI()
	term.run("set-option", "-s", "set-clipboard", "on")
	term.Submit("how?").Sees("make test", "/help for keys").Submit("/copy").Sees("Sent 5 lines")
	equal(t, "the clipboard", term.run("show-buffer"), copiedReply)
	term.Press("C-s").Type("MAKE").Sees("1 of 1")
}

func TestCopyWorksInsideTmuxAsItComesAndWithALocalProgram(t *testing.T) {
	w := newWorld(t, modeltest.Says(copiedReply))
	other := w.InTerminal("--version") // a server whose socket is known before the TUI starts
	w.env = append(w.env, "TMUX="+other.socket+",0,0")
	w.StartTUI().Submit("how?").Sees("make test", "/help for keys").Submit("/copy code").Sees("to tmux's buffer").Quit()
	equal(t, "tmux's buffer", other.run("show-buffer"), "make test")

	bin := t.TempDir()
	check(t, os.WriteFile(filepath.Join(bin, "wl-copy"), []byte("#!/bin/sh\ncat > \"$0.text\"\n"), 0o700))
	w.env = append(w.env, "PATH="+bin+":"+os.Getenv("PATH"), "WAYLAND_DISPLAY=none")
	w.StartTUI("-c").Sees("make test").Submit("/copy").Sees("Copied 5 lines with wl-copy")
	text, err := os.ReadFile(filepath.Join(bin, "wl-copy.text"))
	check(t, err)
	equal(t, "the clipboard", string(text), copiedReply)
}
