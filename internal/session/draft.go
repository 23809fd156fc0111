package session

import (
	"io"
	"time"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Draft is the text that the user has typed at the terminal and not sent.
type Draft struct {
	Text string
	// Folds are the offsets between which the text is shown collapsed.
	Folds [][2]int
}

// ReadDraft returns the terminal's draft. Its files arrive as transcript.Attached events.
type ReadDraft struct{ inProcess[Draft] }

// SaveDraft replaces the terminal's draft, and does not wait for the disk.
type SaveDraft struct {
	inProcess[None]
	Draft Draft
}

// Attach adds the image or PDF at Path to the terminal's draft, unless the draft has it already.
type Attach struct {
	inProcess[None]
	Path string
}

// AttachUploads moves staged files into the draft of the terminal that shows the session.
type AttachUploads struct {
	fromAnyClient[None]
	Uploads UploadIDs `json:"uploads"`
}

// Detach takes a file out of the terminal's draft.
type Detach struct {
	inProcess[None]
	FileID string
}

// Remember adds what the user typed to the workspace's history.
type Remember struct {
	inProcess[None]
	Text string
}

// ReadHistory returns what has been typed in the workspace, the newest first.
type ReadHistory struct{ inProcess[[]string] }

// Upload stages a file for a later message, and returns the file with its upload ID.
type Upload struct {
	inProcess[transcript.File]
	Name string
	Body io.Reader
}

// ReadUpload returns a staged file.
type ReadUpload struct {
	inProcess[media.File]
	UploadID string
}

// DeleteUpload deletes a staged file that will not be sent.
type DeleteUpload struct {
	fromAnyClient[None]
	UploadID string `json:"upload_id"`
}

// PageDraft is the unsent message that the companion's page has in a session.
type PageDraft struct {
	// Revision names this version, so that a tab can tell when another has changed the draft.
	Revision string `json:"revision"`
	// Key is the retry key that the draft will be sent under.
	Key  string `json:"key"`
	Text string `json:"text"`
	// Attachments are uploads. They do not expire while the draft names them.
	Attachments []transcript.File `json:"attachments"`
}

// Empty reports whether the draft has nothing worth keeping.
func (d PageDraft) Empty() bool { return d.Text == "" && len(d.Attachments) == 0 }

// ReadPageDraft returns the page's draft, which is zero if there is none.
type ReadPageDraft struct{ inProcess[PageDraft] }

// ReadPageDraftTime returns when the page's draft was last saved, or zero if there is none.
type ReadPageDraftTime struct{ inProcess[time.Time] }

// SavePageDraft replaces the page's draft, and returns a draft that has only the new revision.
// If another tab has changed the draft, it saves nothing and returns that tab's draft to merge.
type SavePageDraft struct {
	inProcess[PageDraft]
	PageDraft
	// Base is the revision that the tab last had from the server.
	Base string `json:"base"`
}
