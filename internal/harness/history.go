package harness

import (
	"slices"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/transcript"
	"agent/store"
)

// Rough sizes, used when the server has not reported a count of tokens.
const (
	bytesPerToken = 4
	tokensPerFile = 1500
)

// history is one agent's window: the last compaction's summary, and its records since.
type history struct {
	session *store.Session
	actor   string
	// summary and verbatim are the two texts of the last compaction.
	summary, verbatim string
	events            []transcript.Event
	head              uint64
	files             map[string]media.File
	// written lists the files that the current reply's calls wrote. Their results are not in events yet.
	written []transcript.FileVersion
}

func newHistory(session *store.Session, actor string, after uint64) *history {
	return &history{session: session, actor: actor, head: after, files: map[string]media.File{}}
}

// loadHistory reads the main agent's window from the journal.
func loadHistory(session *store.Session) (*history, error) {
	compaction, _, err := session.Window()
	if err != nil {
		return nil, err
	}
	h := newHistory(session, "", compaction.Through)
	return h, h.catchUp()
}

// catchUp reads the records that have been committed since the last read.
func (h *history) catchUp() error {
	events, head, err := h.session.RecordsOf(h.actor, h.head)
	if err == nil {
		h.head, h.written = head, nil
		h.take(events)
	}
	return err
}

// take adds the agent's next records, and drops those that a rewind has undone or a compaction has
// summarised. A subagent's task and a steering message both become User events.
func (h *history) take(events []transcript.Event) {
	rewinds := transcript.RewindsIn(events)
	for _, e := range events {
		if rewinds.Undo(e.Seq) { // This skips a rewind too, if a later one has undone it.
			continue
		}
		switch body := e.Body.(type) {
		case transcript.Task:
			e.Body = transcript.User{Text: body.Prompt}
		case transcript.Steer:
			e.Body = transcript.User(body)
		case transcript.Compaction:
			clear(h.files)
		case transcript.Notice:
			if body.Hook.Withheld {
				h.events = slices.DeleteFunc(h.events, func(e transcript.Event) bool { return e.Seq == body.Hook.Message })
			}
			if body.Cut != (transcript.Cut{}) {
				applyCut(h.events[firstUnseen(h.events):], body.Cut)
			}
		case transcript.Rewind:
			if body.Conversation {
				h.events = slices.DeleteFunc(h.events, func(e transcript.Event) bool { return e.Seq >= body.To })
			}
		}
		h.events = append(h.events, e)
	}
	// Compactions are applied last, since a later rewind may have undone one.
	for _, e := range slices.Backward(h.events) {
		if last, ok := e.Body.(transcript.Compaction); ok {
			h.summary, h.verbatim = last.Summary, last.Verbatim
			h.events = slices.DeleteFunc(h.events, func(e transcript.Event) bool { return e.Seq <= last.Through })
			return
		}
	}
}

// opening returns the text that replaces the summarised records at the start of the window.
func (h *history) opening() string { return joinParagraphs(h.summary, h.verbatim) }

// lastSeen returns the SHA-256 of a file as the model last saw it, or "". A read in
// the current reply does not count, since the model has yet to get its result.
func (h *history) lastSeen(path string) string {
	for _, version := range slices.Backward(h.written) {
		if version.Path == path {
			return version.SHA256
		}
	}
	for _, e := range slices.Backward(h.events) {
		if version := seenIn(e); version.Path == path && version.SHA256 != "" {
			return version.SHA256
		}
	}
	return ""
}

// partsSeen returns the parts of a file, in any version, that the model has been shown.
func (h *history) partsSeen(path string) (parts []transcript.FilePart) {
	for _, e := range h.events {
		if version := seenIn(e); version.Path == path && version.Part.SHA256 != "" {
			parts = append(parts, version.Part)
		}
	}
	return parts
}

func seenIn(e transcript.Event) transcript.FileVersion {
	switch body := e.Body.(type) {
	case transcript.ToolResult:
		return body.Seen
	case transcript.Notice:
		return body.Seen
	}
	return transcript.FileVersion{}
}

func (h *history) file(id string) (media.File, error) {
	file, cached := h.files[id]
	if cached {
		return file, nil
	}
	file, err := h.session.File(id)
	if err == nil {
		h.files[id] = file
	}
	return file, err
}

// counted returns the window's size in tokens: the server's count at the last reply, plus an estimate for
// what came after. It returns zero if there is no count since the last compaction.
func (h *history) counted() int {
	since := 0
	for _, e := range slices.Backward(h.events) {
		switch body := e.Body.(type) {
		case transcript.Compaction:
			return 0
		case transcript.Assistant:
			if body.Usage.InputTokens > 0 {
				return body.Usage.InputTokens + body.Usage.OutputTokens + since
			}
		}
		since += tokens(e)
	}
	return 0
}

// tokens estimates what events take up in a request.
func tokens(events ...transcript.Event) int {
	size, files := 0, 0
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			size, files = size+len(body.Text), files+len(body.Files)
		case transcript.ToolResult:
			size, files = size+len(body.Text), files+len(body.Files)
			for _, file := range body.Instructions {
				size += len(file.Text)
			}
		case transcript.Assistant:
			size += len(body.Text) + callBytes(body.Calls)
		case transcript.Notice:
			size, files = size+len(body.ForModel), files+len(e.Files())
		}
	}
	return size/bytesPerToken + files*tokensPerFile
}

// estimate returns the approximate size in tokens of the next request.
func (r *run) estimate() int {
	return textTokens(r.baseRequest()) + len(r.history.opening())/bytesPerToken + tokens(r.history.events...)
}

// textTokens estimates a request without its media, whose cost varies widely.
func textTokens(req model.Request) int {
	size := len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, message := range req.Messages {
		size += len(message.Text) + callBytes(message.Calls)
	}
	return size / bytesPerToken
}

func callBytes(calls []transcript.Call) (size int) {
	for _, call := range calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return size
}
