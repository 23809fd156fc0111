//go:build unix

package e2e

import (
	"path/filepath"
	"testing"

	model "agent/internal/model/modeltest"
)

const (
	pathsLine  = `pkg/__init__.py **/*.go and **/*.ts 2*3*4 a_b_c C:\dir\*.txt ~/a ~/b`
	pathsReply = pathsLine + "\n\n**bold** one\ntwo\nthree\n\n|a|\n|-|\n|up<br>down|"
)

// MarkdownOf is a session's export as markdown.
func (w *world) MarkdownOf(id string) string {
	w.t.Helper()
	return string(contentOf(w.t, filepath.Join(w.dir, w.Run("sessions", "export", id, "--format", "md").Line())))
}

func TestPathsKeepEveryCharacterInTheTerminal(t *testing.T) {
	t.Parallel()
	newWorld(t, model.Says(pathsReply)).StartTUI("go").Sees(pathsLine, "bold one", "down")
}

func TestThePageKeepsPathsAndLineBreaks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(pathsReply))
	id := w.NewSession("go")
	w.OpenCompanion().Sees(pathsLine, "bold one\ntwo\nthree", "up\ndown").Counts(".text strong", 1)
	requireInOrder(t, w.Run("sessions", "export", id, "-o", "-").Stdout.String(), pathsLine, "two<br>", "up<br>down")
}

func TestAMarkdownExportKeepsPathsAndLineBreaks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(pathsReply))
	requireInOrder(t, w.MarkdownOf(w.NewSession("go")),
		`pkg/\_\_init\_\_.py`, `2\*3\*4`, `C:\\dir\\\*.txt`, "**bold**", "| up<br>down |")
}
