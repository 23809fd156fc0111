package tui

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/wire"
)

// Attach is the page's "Attach to terminal".
func (u *user) Attach(name string) {
	u.t.Helper()
	var data bytes.Buffer
	u.must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 20, len(name)))))
	file, err := u.host.Upload(u.t.Context(), u.session.ID(), name, &data)
	u.must(err)
	u.must(u.host.AttachToDraft(u.t.Context(), u.session.ID(), wire.Uploads{Uploads: []string{file.ID}}))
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
	u := startTUI(t, says("Seen."))
	u.Attach("shot.png")
	u.Type("ab")
	u.Press(tcell.KeyBackspace, tcell.KeyBackspace, tcell.KeyBackspace, tcell.KeyBackspace)
	u.Submit("look")
	u.Sees("› look\n  ▪ shot.png", "Seen.")
}

func TestAQueuedMessageWithFilesIsNotTakenBack(t *testing.T) {
	u := startTUI(t, stalls("So far"))
	u.Submit("go")
	u.Sees("So far")
	u.Attach("shot.png")
	u.Submit("look")
	u.Sees("1 queued", "› ▪ shot.png  look")
	u.Press(tcell.KeyUp)
	u.Sees("1 queued", "would lose its files")
	if withdrawn := recorded[transcript.Withdrawn](u); len(withdrawn) > 0 {
		t.Errorf("withdrawn: %v", withdrawn)
	}
}
