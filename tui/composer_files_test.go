package tui

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
)

func TestAtCompletesPaths(t *testing.T) {
	u := startTUI(t)
	u.must(os.Mkdir(filepath.Join(u.workspace, "my docs"), 0o700))
	u.WriteFile(".gitignore", "*.log\n")
	for _, name := range []string{"main_loop.go", "main.log", "my docs/first plan.md"} {
		u.WriteFile(name, "text")
	}
	u.WriteImage("logo.png")
	u.Type("read @ma")
	u.Sees("❯ main_loop.go")
	u.SeesNo("main.log")
	u.Type("lpg")
	u.Press(tcell.KeyTab) // before the list has caught up
	u.HasDraft("read @main_loop.go ")
	u.Type("@myd")
	u.Sees("❯ my docs/\n")
	u.Press(tcell.KeyTab)
	u.HasDraft(`read @main_loop.go @"my docs/`)
	u.Type("first p")
	u.Press(tcell.KeyTab)
	u.HasDraft(`read @main_loop.go @"my docs/first plan.md" `)
	u.Type("@logo")
	u.Sees("❯ logo.png")
	u.Press(tcell.KeyEnter)
	u.Sees("1 file attached", `plan.md" logo.png`)
}

func TestAnAddressOrAnUnknownNameIsSentAsTyped(t *testing.T) {
	u := startTUI(t, says("Mailed."), says("Decorated."))
	u.WriteFile("example.org", "text")
	u.Submit("mail me@example.org")
	u.Sees("› mail me@example.org", "Mailed.", idleHint)
	u.Type("use @property")
	u.Sees("No file matches")
	u.Press(tcell.KeyEnter)
	u.Sees("› use @property", "Decorated.")
}

func TestAListingThatIsCutShortHasTheTopOfTheWorkspace(t *testing.T) {
	t.Parallel()
	u := prepare(t)
	u.must(os.MkdirAll(filepath.Join(u.workspace, "a", "deep"), 0o700))
	for _, name := range []string{"a/deep/1", "a/deep/2", "a/deep/3", "a/z", "z"} {
		u.WriteFile(name, "")
	}
	found := call(u, session.ReadPaths{Limit: 5})
	if want := []string{"z", "a/", "a/z", "a/deep/", "a/deep/1"}; found.Complete || !slices.Equal(found.Paths, want) {
		t.Errorf("got %+v", found)
	}
}
