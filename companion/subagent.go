package companion

import (
	"net/http"
	"slices"
	"strconv"

	"agent/companion/render"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// subagentFrame tells the page that a subagent has a new record. The page asks
// for the transcripts that are open, so a closed one costs no more than this.
type subagentFrame struct {
	// IDs are the subagent's own and, since its card changes too, its parent's.
	IDs   []string `json:"ids"`
	Media bool     `json:"media"`
}

func newsOf(e transcript.Event, fold *transcript.Fold) subagentFrame {
	news := subagentFrame{[]string{e.Actor}, len(e.Files()) > 0}
	for _, parent := range fold.Subagents {
		if parent.State == transcript.CallRunning &&
			slices.ContainsFunc(parent.Fold.Entries, func(entry *transcript.Entry) bool { return entry.Card.Task == e.Actor }) {
			news.IDs = append(news.IDs, parent.ID)
		}
	}
	return news
}

// subagentEntries lists all of a subagent's entries. Those that have not changed
// since the record `after` come without their HTML.
func (s *Server) subagentEntries(r *http.Request, _ none) (any, error) {
	after, err := strconv.ParseUint(r.URL.Query().Get("after"), 10, 64)
	if err != nil {
		return nil, wire.Errorf(wire.BadRequest, "after must be a number")
	}
	events, err := s.options.Host.Subagent(r.Context(), r.PathValue("id"), r.PathValue("actor"))
	if err != nil {
		return nil, err
	}
	var fold transcript.Fold
	var known []*transcript.Entry
	for _, e := range events {
		if fold.Apply(e); e.Seq == after {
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
