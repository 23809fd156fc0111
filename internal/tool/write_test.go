package tool

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"agent/internal/policy"
)

func TestWriteCreatesOnlyWhenRun(t *testing.T) {
	b := newBench(t, nil)
	action := b.prepared("write", object{"path": "a/b/c.txt", "content": "hi\n"})
	b.says(action.Preview.Diff, "--- /dev/null\n+++ a/b/c.txt\n", "\n+hi\n")
	if entries, _ := os.ReadDir(b.env.Workspace); len(entries) > 0 || !action.Edit.Created || action.Edit.Path != "a/b/c.txt" {
		t.Errorf("prepared %+v, and the workspace has %v", action.Edit, entries)
	}
	_, err := action.Run(t.Context())
	b.must(err)
	b.holds("a/b/c.txt", "hi\n")
	b.gives("glob", object{"pattern": "**"}, "a/b/c.txt\n")
}

func TestChangesKeepLinkAndMode(t *testing.T) {
	b := newBench(t, map[string]string{"run.sh": "one\n"})
	b.must(os.Chmod(b.path("run.sh"), 0o755))
	b.link("link", "run.sh")
	b.text("write", object{"path": "link", "content": "two\n"})
	b.text("edit", object{"path": "link", "old_string": "two", "new_string": "three"})
	b.holds("run.sh", "three\n")
	link, _ := os.Lstat(b.path("link"))
	if file, _ := os.Stat(b.path("run.sh")); link.Mode()&fs.ModeSymlink == 0 || file.Mode() != 0o755 {
		t.Errorf("the link is %v and the file %v", link.Mode(), file.Mode())
	}
}

func TestAStaleChangeIsRefused(t *testing.T) {
	b := newBench(t, map[string]string{"a": "one\n"})
	actions := []*Action{
		b.prepared("write", object{"path": "a", "content": "x"}),
		b.prepared("edit", object{"path": "a", "old_string": "one", "new_string": "x"}),
		b.prepared("write", object{"path": "new", "content": "x"}),
	}
	b.put("a", "one\nthe user's line\n")
	b.put("new", "")
	for _, action := range actions {
		_, err := action.Run(t.Context())
		b.says(fmt.Sprint(err), "has changed")
	}
	b.holds("a", "one\nthe user's line\n")
	b.holds("new", "")
}

func TestWriteRefuses(t *testing.T) {
	b := newBench(t, map[string]string{"dir/big": "", "locked": "x"})
	b.must(os.Truncate(b.path("dir/big"), maxFileBytes+1))
	b.must(os.Chmod(b.path("locked"), 0o444))
	for name, want := range map[string]string{"dir": "directory", "new/": "directory", "dir/big": "8.0 MiB", "locked": "read-only", "locked/a": "not a directory"} {
		b.fails("write", object{"path": name, "content": ""}, want)
	}
	b.fails("write", object{"path": "a", "content": strings.Repeat("x", maxFileBytes+1)}, "8.0 MiB")
}

func TestChangesDoNotShowWhatMayNotBeRead(t *testing.T) {
	b := newBench(t, map[string]string{"secrets/a": "KEY=hunter2\n", ".env": "KEY=hunter2\n", "../outside/a": "KEY=hunter2\n"})
	b.rules([]string{"edit"}, []string{"read(secrets/**)"})
	for name, effect := range map[string]policy.Effect{"secrets/a": policy.Deny, ".env": policy.Ask} {
		for _, guess := range []string{"KEY=h", "KEY=x"} {
			b.judged(b.prepared("edit", object{"path": name, "old_string": guess, "new_string": ""}), effect)
		}
		if diff := b.prepared("write", object{"path": name, "content": "new\n"}).Preview.Diff; strings.Contains(diff, "hunter2") {
			t.Errorf("the diff shows %s: %s", name, diff)
		}
	}
	_, err := b.prepared("edit", object{"path": "../outside/a", "old_string": "KEY=x", "new_string": ""}).Run(t.Context())
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestTheShowDirectoryIgnoresItself(t *testing.T) {
	for name, args := range map[string]object{
		"write": {"path": ".agent/out/a", "content": "x\n"},
		"shell": {"command": "echo x > .agent/out/a"},
	} {
		b := newBench(t, nil)
		b.text("shell", object{"command": "true"})
		action := b.prepared(name, args)
		if _, err := os.Stat(b.path(".agent")); err == nil {
			t.Errorf(".agent exists before %s has run", name)
		}
		_, err := action.Run(t.Context())
		b.must(err)
		b.holds(".agent/out/a", "x\n")
		b.holds(".agent/out/.gitignore", "*\n")
	}
}
