package tool

import (
	"path/filepath"
	"testing"
)

func TestAPathMayStartWithTheWorkspacesOwnName(t *testing.T) {
	b := newBench(t, map[string]string{"src/a": "needle\n"})
	name := filepath.Base(b.env.Workspace)
	b.gives("grep", object{"pattern": "needle", "path": name}, "src/a:1:needle\n")
	b.says(b.text("read", object{"path": name + "/src/a"}), "needle")
	b.text("write", object{"path": name + "/other", "content": ""})
	b.fails("read", object{"path": name + "/src/a"}, "no such file")
}

func TestAPathMayKeepAMentionsAtSign(t *testing.T) {
	b := newBench(t, map[string]string{"src/a": "needle\n", "types/a": "plain\n", "@types/b": ""})
	b.says(b.text("read", object{"path": "@src/a"}), "needle")
	b.says(b.text("edit", object{"path": b.env.Workspace + "/@src/a", "old_string": "needle", "new_string": "pin"}), "src/a")
	b.fails("read", object{"path": "@types/a"}, "no such file")
}

func TestAnEditWithinALineQuotesThatLine(t *testing.T) {
	b := newBench(t, map[string]string{"f": "[server]\nport = 8080\n"})
	b.fails("edit", object{"path": "f", "old_string": "80", "new_string": "90"}, "all in one line", "The line is: port = 8080")
	b.gives("edit", object{"path": "f", "old_string": "= ", "new_string": "= 90"}, "Edited f: replaced 1 place (line 2). The line is now: port = 908080")
}

func TestReadingAPictureSaysHowToShowIt(t *testing.T) {
	b := newBench(t, map[string]string{"a.gif": "GIF89a"})
	b.env.Shows, b.env.Images = true, false
	b.fails("read", object{"path": "a.gif"}, "The user has not seen it", "channel_send")
}
