//go:build unix

package e2e

import (
	"testing"

	"agent/internal/model/modeltest"
)

func TestTheEditorHasTheTerminalAndItsCtrlC(t *testing.T) {
	w := newWorld(t, modeltest.Says("Unused."))
	w.Write("edit.sh", []byte(`echo "editing $(cat "$1")"; read -r line; echo "$line" >"$1"`))
	w.env = append(w.env, "EDITOR=sh edit.sh")
	term := w.StartTUI().Type("mine").Press("C-g").Sees("editing mine")
	term.Press("C-c").Sees("failed (interrupt)", "› mine")
	term.Press("C-g").Sees("editing mine").Press("C-z").Submit("changed").Sees("› changed")
	term.Press("C-u").Quit()
}

func TestTheTerminalsKeysAddLinesAndRecallAfterARestart(t *testing.T) {
	w := newWorld(t, modeltest.Says("Got it."))
	rows := []string{"› a", "\n  b", "\n  c", "\n  d", "\n  e f/g"}
	const shiftEnter, shiftEnterOfXterm = "\x1b[13;2u", "\x1b[27;2;13~"
	term := w.StartTUI().Type("a").Press("C-j").Type("b").Press("M-Enter").Type("c" + shiftEnter + "d" + shiftEnterOfXterm + "e f/g")
	term.Press("M-BSpace").Type("h").Sees("e f/h").Press("C-_", "C-_").Sees(rows...)
	term.Press("Enter").Sees("Got it.").Quit()
	w.StartTUI().Press("Up").Sees(rows...)
}
