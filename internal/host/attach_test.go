package host_test

import (
	"bytes"
	"errors"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func (r *rig) upload(width int) string {
	r.Helper()
	upload, err := session.Call(r.ctx, r.unopened(), session.Upload{Name: "shot.png", Body: bytes.NewReader(picture(width, 5))})
	r.must(err)
	return upload.ID
}

func (r *rig) attach(widths ...int) error {
	r.Helper()
	var uploads session.AttachUploads
	for _, width := range widths {
		uploads.Uploads = append(uploads.Uploads, r.upload(width))
	}
	return session.Do(r.ctx, r.unopened(), uploads)
}

func TestADraftsFilesSurviveACrashAndGoWithOneMessage(t *testing.T) {
	r := start(t, modeltest.Says("Seen.").Says("Nothing new."))
	r.must(r.attach(11, 22))
	r.refused(r.attach(33, 44), session.TooLarge)
	r.crash()
	removed := r.fold().Attached[0].ID
	r.must(r.do(session.Detach{FileID: removed}))
	_, err := session.Call(r.ctx, r.unopened(), session.ReadAsset{FileID: removed})
	r.equal(errors.Is(err, store.ErrNotFound), true)

	r.run("")
	r.equal(r.lastRequest().Last().Images, [][]byte{picture(22, 5)})
	r.equal(len(r.fold().Attached), 0)
	r.run("and now?")
	r.equal(len(r.lastRequest().Last().Images), 0)
}

func TestAModelThatTakesNoImagesIsAMessageBeforeTheTurn(t *testing.T) {
	r := start(t, modeltest.Says("Seen."), func(r *rig) { r.agent.Images = false })
	msg := session.Submit{Uploads: []string{r.upload(11)}}
	_, err := session.Call(r.ctx, r.session, msg)
	r.refused(err, session.Unsupported)
	r.refused(r.attach(22), session.Unsupported)
	none[transcript.User](r)

	r.agent.Images = true
	r.submit(msg) // the refusal has not used the upload up
	r.ends(transcript.Completed)
}
