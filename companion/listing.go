package companion

import (
	"context"
	"net/http"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/host"
	"agent/store"
)

const (
	// statePatience keeps an owner that is suspended from holding up a listing.
	statePatience = 500 * time.Millisecond
	// recentSessions is how many journals the page's first listing reads. An older one is read when it changes.
	recentSessions = 30
)

type listedSession struct {
	store.Listing
	// State is that of a session whose owner has answered.
	State string `json:"state,omitempty"`

	// The rest is for the page, which asks with ?activity.
	*host.Activity
	// Head is the session's last record, as far as is known without opening it.
	Head uint64 `json:"head,omitempty"`
	// Drafted is when the page's draft was last saved.
	Drafted time.Time `json:"drafted,omitzero"`
}

func (s *Server) listSessions(r *http.Request, _ none) (any, error) {
	infos, err := s.options.Host.List()
	ctx, cancel := context.WithTimeout(r.Context(), statePatience)
	defer cancel()
	query, listed := r.URL.Query(), []*listedSession{}
	var asking sync.WaitGroup
	for _, info := range infos {
		if info.Trashed != query.Has("trash") {
			continue
		}
		session := &listedSession{Listing: info.Listing()}
		listed = append(listed, session)
		if info.Owner != nil {
			asking.Go(func() {
				defer crash.Guard()
				if span, err := s.options.Host.Span(ctx, info.ID, store.End, 1); err == nil {
					session.State = state(span.Fold())
				}
			})
		}
		if !query.Has("activity") {
			continue
		}
		session.Head, session.Drafted = info.LastSeq, s.options.Host.PageDraftTime(info.ID)
		var current bool
		if session.Activity, current = s.activities.lookUp(info, len(listed) <= recentSessions); !current {
			asking.Go(func() {
				defer crash.Guard()
				if activity, err := s.options.Host.Activity(ctx, info.ID); err == nil {
					session.Activity = &activity
					s.activities.remember(info, &activity)
				}
			})
		}
	}
	asking.Wait()
	return listed, err
}

// activityCache spares a listing from opening the journals that have not changed.
type activityCache struct {
	sessions sync.Map // of cachedActivity, by ID
}

type cachedActivity struct {
	head     uint64
	activity *host.Activity
}

// lookUp returns what is known of a session, and whether that will do. The
// sidecar of a session that has an owner lags, so the owner is always asked.
func (c *activityCache) lookUp(info store.Info, recent bool) (activity *host.Activity, current bool) {
	found, _ := c.sessions.LoadOrStore(info.ID, cachedActivity{head: info.LastSeq})
	cached := found.(cachedActivity)
	unchanged := info.Owner == nil && cached.head == info.LastSeq
	return cached.activity, info.Damage != "" || unchanged && (cached.activity != nil || !recent)
}

func (c *activityCache) remember(info store.Info, activity *host.Activity) {
	c.sessions.Store(info.ID, cachedActivity{info.LastSeq, activity})
}
