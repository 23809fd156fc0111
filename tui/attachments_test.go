package tui

import (
	"bytes"
	"image"
	"image/png"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
)

// Attach is the page's "Attach to terminal".
func (u *user) Attach(name string) {
	u.t.Helper()
	var data bytes.Buffer
	u.must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 20, len(name)))))
	file := call(u, session.Upload{Name: name, Body: &data})
	call(u, session.AttachUploads{Uploads: []string{file.ID}})
	u.Sees(name)
}

func TestAttachmentsAreListedRemovedAndSentAlone(t *testing.T) {
	u := startTUI(t, says("A grey square."))
	u.Attach("before.png")
	u.Attach("after.png")
	u.Sees("2 files attached", "▪ before.png  image/png · ")
	u.Press(tcell.KeyBackspace)
	u.SeesNo("after.png")
	u.Press(tcell.KeyEnter)
	u.Sees("› 1 file\n  ▪ before.png", "A grey square.")
	u.SeesNo("attached")
}

func TestErasingTheDraftStopsAtItsAttachments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, says("Seen.")).StartEmpty()
		u.Attach("shot.png")
		u.Type("ab")
		u.Press(tcell.KeyBackspace, tcell.KeyBackspace, tcell.KeyBackspace, tcell.KeyBackspace)
		u.Submit("look")
		u.Sees("› look\n  ▪ shot.png", "Seen.")
	})
}

func TestAQueuedMessageIsTakenBackWithItsFiles(t *testing.T) {
	u := startTUI(t, stalls("So far"), says("Seen."))
	u.Submit("go")
	u.Sees("So far")
	u.Attach("shot.png")
	u.Submit("look")
	u.Sees("1 queued", "› ▪ shot.png  look")
	u.Press(tcell.KeyUp, tcell.KeyEsc)
	u.Sees("1 file attached", "─\n› look\n─", "interrupted")
	u.SeesNo("queued")
	u.Submit(" again")
	u.Sees("› look again\n  ▪ shot.png", "Seen.")
}

// WriteImage returns the path of a new PNG in the workspace.
func (u *user) WriteImage(name string) string {
	u.t.Helper()
	var data bytes.Buffer
	u.must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 20, 20))))
	u.WriteFile(name, data.String())
	return filepath.Join(u.workspace, name)
}

func TestADroppedPathAttaches(t *testing.T) {
	const name = "Shot (2) at 9.41\u202fAM.png"
	for form, write := range map[string]func(path string) string{
		"bare":         func(path string) string { return path + "\n" },
		"quoted":       func(path string) string { return "'" + path + "' " },
		"escaped":      strings.NewReplacer(" ", `\ `, "(", `\(`, ")", `\)`).Replace,
		"as a URL":     func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() },
		"plain spaces": func(path string) string { return `"` + strings.ReplaceAll(path, "\u202f", " ") + `"` },
	} {
		t.Run(form, func(t *testing.T) {
			u := startTUI(t)
			u.Paste(write(u.WriteImage(name)))
			u.Type("what is this")
			u.Sees("1 file attached", "▪ Shot (2) at 9.41", "─\n› what is this\n─")
		})
	}
}

func TestAPathFromHomeAttaches(t *testing.T) {
	u := prepare(t)
	t.Setenv("HOME", u.workspace)
	t.Setenv("USERPROFILE", u.workspace)
	u.WriteImage("a.png")
	u.Start().Paste("~/a.png")
	u.Sees("1 file attached", "Message the agent")
}

func TestWhatCannotBeAttachedStaysAsText(t *testing.T) {
	u := startTUI(t)
	u.WriteFile("page.png", "<html><body>no image</body></html>")
	page, a := filepath.Join(u.workspace, "page.png"), u.WriteImage("a.png")
	u.Paste(a + " " + page + " " + u.WriteImage("b.png"))
	u.Sees("2 files attached", "Not attached: page.png")
	u.HasDraft(page)
	u.Paste(" see " + a)
	u.HasDraft(page + " see " + a)
}
