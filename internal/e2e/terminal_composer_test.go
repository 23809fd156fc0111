//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
)

func TestTheEditorHasTheTerminalAndItsCtrlC(t *testing.T) {
	w := newWorld(t, modeltest.Says("Unused."))
	w.Write("edit.sh", []byte(`echo "editing $(cat "$1")"; read -r line; echo "$line" >"$1"`))
	w.env = append(w.env, "EDITOR=sh edit.sh")
	term := w.StartTUI().Type("mine").Press("C-g").Sees("editing mine")
	term.Press("C-c").Sees("failed (interrupt)", "› mine")
	term.Type(" again").Press("C-g").Sees("editing mine again").Press("C-z").Submit("changed").Sees("› changed")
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

// Paste sends text as a terminal sends the clipboard.
func (term *terminal) Paste(text string) *terminal {
	term.t.Helper()
	file := filepath.Join(term.t.TempDir(), "paste")
	check(term.t, os.WriteFile(file, []byte(text), 0o600))
	term.run("load-buffer", file, ";", "paste-buffer", "-p", "-d")
	return term
}

func TestAPasteAboveTheLimitIsRefusedAndOneWithEscapesArrives(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("Got it."))
	term := w.StartTUI().Type("see ").Paste(strings.Repeat("a line\n", 9<<20/7)).Sees("Not pasted", "4.0 MiB")
	term.Paste("\x1b[31mred\x1b[m\nand \x1b_on").Submit(" too").Sees("Got it.")
	equal(t, "the message", w.model.Requests()[0].Last().Text, "see red\nand _on too")
}

func TestAFoldedPasteComesBackFoldedAndAnUnfoldedOneDoesNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{})
	term := w.StartTUI().Type("see ").Paste(strings.Repeat("é line\n", 40)).Type(" ok").Sees("› see [Pasted 40 lines] ok")
	term.Close()
	w.StartTUI("-c").Sees("› see [Pasted 40 lines] ok").Press("C-x").Sees("é line").Close()
	w.InTerminal("-c").Sees("é line", " ok").Lacks("Pasted")
}
