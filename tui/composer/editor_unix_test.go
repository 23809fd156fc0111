//go:build unix

package composer

import (
	"os"
	"testing"

	"github.com/gdamore/tcell/v2"
)

func TestCtrlGRunsTheEditorOnTheDraft(t *testing.T) {
	for editor, test := range map[string]struct{ sees, draft string }{
		`sh -c 'echo " more" >>"$0"'`:     {"› mine more\n", "mine more"},
		`sh -c 'echo half >"$0"; exit 3'`: {"Ctrl+Y inserts", "mine"},
		"true":                            {"", "mine"},
		"":                                {"No editor is set", "mine"},
	} {
		u := start(t, &fakeSession{draft: "mine"})
		u.options.Editor, u.options.Environ = editor, []string{"PATH=" + os.Getenv("PATH")}
		u.Press(tcell.KeyCtrlG)
		u.Sees(test.sees)
		u.HasDraft(test.draft)
	}
}
