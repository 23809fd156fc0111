package session

import (
	"math"
	"time"

	"agent/internal/media"
	"agent/internal/transcript"
)

// End stands for a sequence number past a session's last record.
const End = math.MaxUint64

// ReadAll returns all that the session holds now, even if it is in the trash.
type ReadAll struct{ inProcess[[]transcript.Event] }

// ReadSpan returns about so many entries, and at most MaxSpan, from before a sequence number or End.
type ReadSpan struct {
	fromPeer[transcript.Span]
	Before  uint64 `json:"before"`
	Entries uint64 `json:"tail"` // the name that the first release's route has
}

// MaxSpan is the most entries that ReadSpan is asked for.
const MaxSpan = 500

// ReadSubagent returns the records so far of a subagent and of those that it started.
type ReadSubagent struct {
	fromPeer[[]transcript.Event]
	Actor string `json:"actor"`
}

// ReadSpending returns what the session had used by the record numbered Through.
type ReadSpending struct {
	fromPeer[Spending]
	Through uint64 `json:"through"`
}

// Spending is a session's use of tokens, and how full the model's window is.
type Spending struct {
	Usage   transcript.Usage   `json:"usage"`
	Context transcript.Context `json:"context"`
}

// ReadActivity returns what last happened in the session.
type ReadActivity struct{ fromPeer[Activity] }

// Activity is read from the journal, so a view that was not watching at the time can still show it.
type Activity struct {
	// Ended is how the last run ended.
	Ended transcript.Status `json:"ended"`
	// LastResult and LastDelivery are sequence numbers, and zero if there is no such record.
	LastResult   uint64 `json:"last_result"`
	LastDelivery uint64 `json:"last_delivery"`
}

// ReadPaused returns the IDs of the queued messages that will not run until they
// are resumed. They stay paused while a later message runs.
type ReadPaused struct{ fromPeer[[]string] }

// ReadDeliveries returns the session's deliveries in the order of their commits.
type ReadDeliveries struct {
	fromAnyClient[[]transcript.Delivery]
}

// ReadMedia lists all media that the session was given, has read or has delivered, oldest first.
type ReadMedia struct{ fromAnyClient[[]MediaItem] }

// MediaItem is one of a session's media files, and when and how it came.
type MediaItem struct {
	transcript.File
	Time time.Time `json:"time"`
	// Seq is the number of the record that holds the file.
	Seq uint64 `json:"seq"`
	// Caption is the start of the text that the file was delivered or sent with.
	Caption string `json:"caption,omitempty"`
	// Version numbers the delivered files of one name, from 1. It is 0 for a file that was not delivered.
	Version int `json:"version,omitempty"`
}

// ReadAsset returns one of the session's media files. The earlier contents of edited files are not among them.
type ReadAsset struct {
	fromAnyClient[media.File]
	FileID string `json:"file_id"`
}

// ReadImage returns an image of the workspace, as it is now. It is refused unless the model could read the file
// without approval, and the file is within the limits of a delivery.
type ReadImage struct {
	fromAnyClient[media.File]
	Path string `json:"path"`
}

// ReadSent returns the message that used a retry key, or nil if none did. A sender
// who got no receipt learns from this whether the message arrived.
type ReadSent struct {
	fromAnyClient[*SentMessage]
	Key string `json:"key"`
}

// SentMessage is what a session has accepted under a retry key.
type SentMessage struct {
	// Text is as it was typed: for a slash command, the command and not its message.
	Text    string   `json:"text"`
	Uploads []string `json:"uploads"`
}
