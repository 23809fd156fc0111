package companion

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent/companion/render"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

// pointNameBytes is how much of a prompt names it.
const pointNameBytes = 300

type pagePoint struct {
	Seq  uint64    `json:"seq"`
	Name string    `json:"name"`
	Time time.Time `json:"time"`
	// Undoes says that the point is a rewind and not a prompt.
	Undoes bool `json:"undoes,omitempty"`
}

// rewindPreview says what a rewind would do.
type rewindPreview struct {
	// To and Newest go back to the server with the user's choice.
	To     uint64 `json:"to"`
	Newest uint64 `json:"newest"`
	// Conversation is empty if only the files can be restored.
	Conversation string              `json:"conversation,omitempty"`
	Files        string              `json:"files"`
	Restores     []fileRestore       `json:"restores"`
	Caveats      []string            `json:"caveats,omitempty"`
	Choices      []view.RewindChoice `json:"choices,omitempty"`
	// Attachments are the prompt's files, which return to the draft with its text.
	Attachments []transcript.File `json:"attachments,omitempty"`
}

type fileRestore struct {
	Path     string `json:"path"`
	Created  bool   `json:"created,omitempty"`
	Deleted  bool   `json:"deleted,omitempty"`
	Remark   string `json:"remark,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`
	DiffHTML string `json:"diff_html,omitempty"`
}

// rewindPoints returns where the session can be rewound to, the newest first, or why it cannot be rewound now.
func (s *Server) rewindPoints(r *http.Request) (points []view.RewindPoint, past session.PastRewinds, err error) {
	if err := s.checkUnlocked(r, rewindControl); err != nil {
		return nil, past, err
	}
	if _, err := s.send(r, session.CheckRewindable{}); err != nil {
		return nil, past, err
	}
	prompts, err := session.Call(r.Context(), s.session(r), session.ReadPrompts{})
	if err != nil {
		return nil, past, err
	}
	past, err = session.Call(r.Context(), s.session(r), session.ReadRewinds{})
	return view.RewindPoints(prompts, past.Records), past, err
}

func newestSeq(points []view.RewindPoint) uint64 {
	if len(points) == 0 {
		return 0
	}
	return points[0].Seq
}

func (s *Server) listRewindPoints(r *http.Request) (any, error) {
	points, past, err := s.rewindPoints(r)
	listed := []pagePoint{}
	for _, point := range points {
		name := point.Name()
		if len(name) > pointNameBytes {
			name = strings.ToValidUTF8(name[:pointNameBytes], "") + "…"
		}
		_, undoes := point.Body.(transcript.Rewind)
		listed = append(listed, pagePoint{point.Seq, transcript.Line(name), point.Time, undoes})
	}
	return map[string]any{"points": listed, "unfinished": past.Unfinished}, err
}

// previewRewind takes a point's number from the path, or "unfinished" for the rest of an interrupted restore.
func (s *Server) previewRewind(r *http.Request) (any, error) {
	points, past, err := s.rewindPoints(r)
	if err != nil {
		return nil, err
	}
	preview := rewindPreview{Newest: newestSeq(points), Restores: []fileRestore{}}
	choices, named := view.FinishChoices, r.PathValue("point")
	at := slices.IndexFunc(points, func(point view.RewindPoint) bool { return strconv.FormatUint(point.Seq, 10) == named })
	switch {
	case at >= 0:
		preview.To, preview.Conversation, choices = points[at].Seq, points[at].ConversationEffect(), points[at].Choices
		if prompt, ok := points[at].Body.(transcript.User); ok {
			preview.Attachments = prompt.Files
		}
	case named == "unfinished" && past.Unfinished && len(past.Records) > 0:
		preview.To = past.Records[len(past.Records)-1].Body.(transcript.Rewind).To
	default:
		return nil, session.Errorf(session.NotFound, "that prompt is no longer part of the conversation")
	}
	restore, err := session.Call(r.Context(), s.session(r), session.ReadRevisions{Scope: session.Scope{From: preview.To}})
	if err != nil {
		return nil, err
	}
	preview.Files, preview.Caveats, preview.Choices = view.FilesEffect(restore), restore.Caveats, choices(restore)
	for _, file := range restore.Files {
		preview.Restores = append(preview.Restores, fileRestore{file.Path, file.Created, file.Deleted, file.Remark, file.Obstacle, render.Hunks(file.Diff)})
	}
	return preview, nil
}

type rewindRequest struct {
	To           uint64   `json:"to"`
	Conversation bool     `json:"conversation"`
	Files        bool     `json:"files"`
	Spare        []string `json:"spare"`
	// Newest is the preview's. It keeps a rewind from taking a turn that the preview did not count.
	Newest uint64 `json:"newest"`
}

func (s *Server) rewind(r *http.Request, body rewindRequest) (any, error) {
	points, _, err := s.rewindPoints(r)
	switch {
	case err != nil:
		return nil, err
	case !body.Conversation && !body.Files:
		return nil, session.Errorf(session.BadRequest, "say what to rewind: the conversation, the files or both")
	case body.Newest != newestSeq(points):
		return nil, session.Errorf(session.Conflict, "the conversation has changed since this preview, so nothing was rewound: close it and look again")
	}
	command := session.Rewind{To: body.To, Conversation: body.Conversation, Files: body.Files, Spare: body.Spare, LeaveDraft: true}
	text, err := session.Call(r.Context(), s.session(r), command)
	return map[string]string{"text": text}, err
}
