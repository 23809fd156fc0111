package companion

import (
	"net/http"
	"slices"

	"agent/companion/render"
	"agent/internal/session"
	"agent/internal/transcript"
)

// summarisedEntries gives the page the turns that a compaction has taken out of
// the transcript. It returns the last entries whose IDs sort before the ID `before`.
func (s *Server) summarisedEntries(r *http.Request) (any, error) {
	if err := session.Do(r.Context(), s.session(r), session.CheckVisible{}); err != nil {
		return nil, err
	}
	events, err := session.Call(r.Context(), s.session(r), session.ReadAll{})
	if err != nil {
		return nil, err
	}
	var fold transcript.Fold
	for _, e := range events {
		if _, compacts := e.Body.(transcript.Compaction); !compacts {
			fold.Apply(e)
		}
	}
	before := r.URL.Query().Get("before")
	earlier := slices.DeleteFunc(fold.Entries, func(entry *transcript.Entry) bool { return entry.ID >= before })
	first, entries := max(len(earlier)-defaultTail, 0), []pageEntry{}
	for _, entry := range earlier[first:] {
		entries = append(entries, pageEntry{entry.ID, render.Entry(entry)})
	}
	return map[string]any{"entries": entries, "more": first > 0}, nil
}
