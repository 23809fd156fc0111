//go:build unix

package tui

import (
	"os"
	"testing"

	"github.com/gdamore/tcell/v2"
)

func TestCtrlGEditsTheDraftOutside(t *testing.T) {
	for name, test := range map[string]struct{ editor, script, sees, draft string }{
		"with arguments, a BOM and CRLF": {
			"sh edit.sh --wait", `old=$(cat "$2"); printf '\357\273\277%s %s\r\nmore\r\n' "$old" "$1" >"$2"`, "more", "mine --wait\nmore",
		},
		"one that fails":         {"sh edit.sh", `echo half >"$1"; exit 3`, "Ctrl+Y inserts", "mine"},
		"one that is missing":    {"no-such-editor", "", "command not found", "mine"},
		"one that removes it":    {"sh edit.sh", `rm -r "${1%/*}"`, "the draft is unchanged", "mine"},
		"none that has been set": {"", "", "No editor is set", "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			u := prepare(t)
			t.Chdir(u.workspace)
			u.WriteFile("edit.sh", test.script)
			u.options.Environ = []string{"PATH=" + os.Getenv("PATH"), "VISUAL=", "EDITOR=" + test.editor}
			u.Start().Type("mine")
			u.Press(tcell.KeyCtrlG)
			u.Sees(test.sees)
			u.HasDraft(test.draft)
		})
	}
}
