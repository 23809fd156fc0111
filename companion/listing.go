package companion

import (
	"context"
	"net/http"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/session"
)

const (
	// stateTimeout keeps an owner that is suspended from holding up a listing.
	stateTimeout = 500 * time.Millisecond
	// recentSessions is how many journals the page's first listing reads. An older journal is read when it changes.
	recentSessions = 30
)

type listedSession struct {
	session.Info
	// State is set only if the session has an owner that answered in time.
	State string `json:"state,omitempty"`

	// The rest is for the page, which asks with ?activity.
	*session.Activity
	// Head is the session's last record, as far as is known without opening it.
	Head uint64 `json:"head,omitempty"`
	// Drafted is when the page's draft was last saved.
	Drafted time.Time `json:"drafted,omitzero"`
}

func (s *Server) listSessions(r *http.Request) (any, error) {
	infos, err := s.options.Host.Sessions()
	ctx, cancel := context.WithTimeout(r.Context(), stateTimeout)
	defer cancel()
	query, listed := r.URL.Query(), []*listedSession{}
	var queries sync.WaitGroup
	for _, info := range infos {
		if info.Trashed != query.Has("trash") {
			continue
		}
		row, target := &listedSession{Info: info}, s.options.Host.Session(info.ID)
		listed = append(listed, row)
		if info.Owner != "" {
			queries.Go(func() {
				defer crash.Guard()
				if span, err := session.Call(ctx, target, session.ReadSpan{Before: session.End, Entries: 1}); err == nil {
					row.State = state(span.Fold())
				}
			})
		}
		if !query.Has("activity") {
			continue
		}
		row.Drafted, _ = session.Call(ctx, target, session.ReadPageDraftTime{}) // it cannot fail
		cached, current := s.activities.lookUp(info, len(listed) <= recentSessions)
		row.Head, row.Activity = info.LastSeq, cached
		if !current {
			queries.Go(func() {
				defer crash.Guard()
				if activity, err := session.Call(ctx, target, session.ReadActivity{}); err == nil {
					row.Activity = &activity
					s.activities.remember(info, &activity)
				}
			})
		}
	}
	queries.Wait()
	return listed, err
}

// activityCache spares a listing from opening the journals that have not changed.
type activityCache struct {
	sessions sync.Map // of cachedActivity, by ID
}

type cachedActivity struct {
	head     uint64
	activity *session.Activity
}

// lookUp returns a session's cached activity, and whether the caller can use it without reading the
// journal. The sidecar of a session that has an owner lags, so an owner is always asked.
func (c *activityCache) lookUp(info session.Info, recent bool) (activity *session.Activity, current bool) {
	found, _ := c.sessions.LoadOrStore(info.ID, cachedActivity{head: info.LastSeq})
	cached := found.(cachedActivity)
	unchanged := info.Owner == "" && cached.head == info.LastSeq
	return cached.activity, info.Damage != "" || unchanged && (cached.activity != nil || !recent)
}

func (c *activityCache) remember(info session.Info, activity *session.Activity) {
	c.sessions.Store(info.ID, cachedActivity{info.LastSeq, activity})
}
