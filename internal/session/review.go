package session

import (
	"time"

	"agent/internal/transcript"
)

// ReadReview lists what the agent changed, without the files' contents.
type ReadReview struct {
	fromPeer[Review]
	// Turn is the ID of the message that began a turn, or "" for the whole session.
	Turn string `json:"turn"`
}

// Review is the answer to ReadReview.
type Review struct {
	// Turns are all of the session's turns that changed files, oldest first.
	Turns []ChangedTurn `json:"turns,omitempty"`
	// Files is sorted by path. Unlisted counts the files beyond its limit.
	Files    []ChangedFile `json:"files,omitempty"`
	Unlisted int           `json:"unlisted,omitempty"`
	// Caveats are sentences that say what is not covered.
	Caveats []string `json:"caveats,omitempty"`
}

// ChangedTurn is a turn that changed files.
type ChangedTurn struct {
	// ID is that of the message that began the turn. Prompt is the start of its text.
	ID     string    `json:"id"`
	Prompt string    `json:"prompt"`
	Time   time.Time `json:"time"`
}

// ChangedFile describes the change of one file.
type ChangedFile struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	// Added and Removed count lines.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Remarks say what the lines do not show, such as a new mode.
	Remarks []string `json:"remarks,omitempty"`
	// Withheld says why the contents are not given, if they are not.
	Withheld string `json:"withheld,omitempty"`
	// Digest changes when either version does. It is empty if they were not read.
	Digest string `json:"digest,omitempty"`
}

// ReadFileChange returns one of the files that ReadReview lists, before and after.
type ReadFileChange struct {
	fromPeer[FileChange]
	Turn string `json:"turn"`
	Path string `json:"path"`
}

// FileChange is the answer to ReadFileChange. A version is nil if the file did not exist or is withheld.
type FileChange struct {
	ChangedFile
	Before *FileVersion `json:"before,omitempty"`
	After  *FileVersion `json:"after,omitempty"`
}

// FileVersion is what a file held at one time.
type FileVersion struct {
	Size int `json:"size"`
	// Text is the content as UTF-8. It is empty if either version is binary.
	Text string `json:"text,omitempty"`
	// Image is the content, if that is an image of the media type ImageType.
	Image     []byte `json:"image,omitempty"`
	ImageType string `json:"image_type,omitempty"`
}

// Comment is the user's note on some lines of a diff. It never changes: an edit replaces it with one that has a new ID.
type Comment struct {
	ID string `json:"id"`
	// Turn is the turn whose diff was shown, or "" for the session's.
	Turn string `json:"turn"`
	Path string `json:"path"`
	// Side is "old" or "new". First and Last number the lines on that side, from 1.
	Side  string `json:"side"`
	First int    `json:"first"`
	Last  int    `json:"last"`
	// Code is those lines as they were shown.
	Code string `json:"code"`
	Text string `json:"text"`
}

// UpdateComments changes the session's unsent comments, and returns them. With no fields set it only reads.
// It is safe to repeat, since a comment that has been removed or sent is never added or sent again.
type UpdateComments struct {
	inProcess[[]Comment]
	Add    []Comment `json:"add"`
	Remove []string  `json:"remove"`
	// Send has the IDs of the comments to send as one message, after the other changes.
	Send   []string          `json:"send"`
	Source transcript.Source `json:"-"`
}
