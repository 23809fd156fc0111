//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestSeveralEditsTakeOneApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("grep", args{"pattern": "ONE", "glob": "*.txt", "ignore_case": true, "context": 1}).
		Calls("read", args{"path": "src/a.txt"}).
		Calls("edit", args{"path": "src/a.txt", "edits": []args{
			{"old_string": "one", "new_string": "first"}, {"old_string": "three", "new_string": "third"},
		}}).Says("Finished."))
	w.Write("src/a.txt", []byte("one\ntwo\nthree\n"))

	term := w.StartTUI("edit it")
	term.Approval("first", "third").Allow().Sees("Finished.", "1 match", "3 lines", "+2 -2")
	w.ModelGot("src/a.txt-2-two", "The file has 3 lines", "made all 2 edits")
	equal(t, "the file", string(contentOf(t, filepath.Join(w.dir, "src/a.txt"))), "first\ntwo\nthird\n")
	equal(t, "the number of changes to rewind", len(editsIn(w.Journal(w.Sessions()[0]))), 1)
}

func editsIn(events []transcript.Event) (edits []*transcript.Edit) {
	for _, start := range only[transcript.ToolStart](events) {
		if start.Edit != nil {
			edits = append(edits, start.Edit)
		}
	}
	return edits
}

func TestASendTakesAnAbsolutePathInsideTheWorkspace(t *testing.T) {
	t.Parallel()
	dir, elsewhere := t.TempDir(), t.TempDir()
	alias, outside := filepath.Join(elsewhere, "alias"), filepath.Join(elsewhere, "far.png")
	check(t, os.Symlink(dir, alias))
	check(t, os.WriteFile(outside, picture(9), 0o644))
	check(t, os.Symlink("plots", filepath.Join(dir, "link")))
	var script model.Script
	for _, path := range []string{
		dir + "/plots/a.png", alias + "/plots/a.png", alias + "/private/b.png", dir + "/link/a.png", outside, elsewhere + "/plots/a.png", "a.png", "b.png",
	} {
		script = script.Calls("channel_send", args{"channel": "builtin.web", "attachments": []string{path}})
	}
	w := newWorld(t, script.Says("Done."))
	w.dir = dir
	w.Write("plots/a.png", picture(10))
	w.Write("private/b.png", picture(11))
	w.Configure(`permissions.deny = ["read(private/**)"]`)

	events := w.Run("send", "--json", "--allow", "channel_send", "show it").Events()
	equal(t, "the number of deliveries", len(only[transcript.Delivery](events)), 2)
	results := only[transcript.ToolResult](events)
	for i, want := range []string{
		"delivered", "delivered", "read(private/**)", "symbolic link", "copy the file into .agent/out/",
		"did you mean plots/a.png?", "did you mean plots/a.png?",
	} {
		requireInOrder(t, results[i].Text, want)
	}
	equal(t, "the result for a name that only a denied file has", results[7].Text, "b.png does not exist")
}
