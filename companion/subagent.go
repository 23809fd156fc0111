package companion

import (
	"net/http"
	"slices"
	"strconv"

	"agent/companion/render"
	"agent/internal/session"
	"agent/internal/transcript"
)

// subagentFrame tells the page that a subagent has a new record. The page then
// fetches the transcript only if the user has expanded it, so a collapsed one costs just this frame.
type subagentFrame struct {
	// IDs are the subagent's own and, since its card changes too, its parent's.
	IDs   []string `json:"ids"`
	Media bool     `json:"media"`
}

func subagentFrameOf(e transcript.Event, fold *transcript.Fold) subagentFrame {
	frame := subagentFrame{[]string{e.Actor}, len(e.Files()) > 0}
	for _, parent := range fold.Subagents {
		if parent.State == transcript.CallRunning &&
			slices.ContainsFunc(parent.Fold.Entries, func(entry *transcript.Entry) bool { return entry.Card.Task == e.Actor }) {
			frame.IDs = append(frame.IDs, parent.ID)
		}
	}
	return frame
}

// subagentEntries lists all of a subagent's entries. Those that have not changed
// since the record `after` come without their HTML.
func (s *Server) subagentEntries(r *http.Request) (any, error) {
	after, err := strconv.ParseUint(r.URL.Query().Get("after"), 10, 64)
	if err != nil {
		return nil, session.Errorf(session.BadRequest, "after must be a number")
	}
	events, err := session.Call(r.Context(), s.session(r), session.ReadSubagent{Actor: r.PathValue("actor")})
	if err != nil {
		return nil, err
	}
	var fold transcript.Fold
	var known []*transcript.Entry
	for _, e := range events {
		fold.Apply(e)
		if e.Seq == after {
			known = slices.Clone(fold.Subagents[0].Fold.Entries)
		}
	}
	var entries []pageEntry
	for _, entry := range fold.Subagents[0].Fold.Entries {
		listed := pageEntry{ID: entry.ID}
		if !slices.Contains(known, entry) {
			listed.HTML = render.Entry(entry)
		}
		entries = append(entries, listed)
	}
	return map[string]any{"entries": entries, "head": events[len(events)-1].Seq}, nil
}
