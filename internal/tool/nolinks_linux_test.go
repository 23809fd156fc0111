package tool

import (
	"os"
	"testing"
)

// A job can swap a folder for a link at any moment, so the paths here are those that the last check saw before that.
func TestALinkThatAppearsAfterTheLastCheckIsNotFollowed(t *testing.T) {
	b := newBench(t, map[string]string{"protected/file": "old\n"})
	b.link("checked", "protected")

	if f, err := (resolvedPath{path: b.path("checked/file")}).open(); err == nil {
		f.Close()
		t.Error("the file was opened")
	}
	for _, name := range []string{"checked/file", "checked/folder/new"} {
		if replaceFile(b.path(name), []byte("new\n"), fileState{}) == nil {
			t.Errorf("%s was written", name)
		}
	}
	if writeInPlace(b.path("checked/file"), []byte("new\n"), nil) == nil {
		t.Error("the file was written in place")
	}
	b.holds("protected/file", "old\n")
	if entries, _ := os.ReadDir(b.path("protected")); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
