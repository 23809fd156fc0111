package guest

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"time"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/store"
)

// The number of random bytes in a token, an entry code and a visitor's ID.
const (
	tokenBytes     = 32
	entryCodeBytes = 16
	visitorBytes   = 12
)

// visit is a browser's session on one route, and the token that stands for it.
type visit struct {
	store.Visit
	token string
	// cookie is the name of the cookie that holds the token.
	cookie  string
	expires time.Time
}

func random(bytes int) string {
	data := make([]byte, bytes)
	rand.Read(data)
	return base64.RawURLEncoding.EncodeToString(data)
}

// digest hashes a token or a code. Only the hash is ever stored.
func digest(secret string) string { return store.Digest([]byte(secret)) }

// requireVisit finds and renews the request's visit to a route. A token for another route is refused exactly as
// an unknown token is.
func (s *server) requireVisit(w http.ResponseWriter, r *http.Request, route string) (visit, error) {
	current, err := s.visitsOf(r)
	if err != nil {
		return visit{}, err
	}
	v, found := current.on(route)
	if !found {
		return v, errNoSession
	}
	return v, s.keepAlive(w, v)
}

// keepAlive renews a visit and its cookie, unless the config lacks the route.
func (s *server) keepAlive(w http.ResponseWriter, v visit) error {
	if !s.hasRoute(v.Route) {
		return nil
	}
	// Skip the write to disk if it would hardly move the expiry.
	if life := s.options.Settings.SessionTTL; s.now().Add(life).Sub(v.expires).Abs() > min(life/100, time.Minute) {
		if err := s.renew(v, func(*store.GuestTx, *store.Visit) {}); err != nil {
			return err
		}
	}
	s.setCookie(w, v)
	return nil
}

// renew applies change to a stored visit and resets its expiry. It returns errNoSession if the visit has ended.
func (s *server) renew(v visit, change func(*store.GuestTx, *store.Visit)) error {
	var live bool
	err := s.file.Update(func(tx *store.GuestTx) {
		v.Visit, live = tx.Visits().Get(digest(v.token))
		if live {
			change(tx, &v.Visit)
			register(tx, v, s.options.Settings.SessionTTL)
		}
	})
	if err == nil && !live {
		return errNoSession
	}
	return err
}

func register(tx *store.GuestTx, v visit, life time.Duration) {
	tx.Visits().Put(digest(v.token), v.Visit, tx.Now.Add(life))
	extendConversation(tx, v.Conversation(), tx.Now.Add(life))
}

// startVisit starts a visit if the gate allows it, and replaces the browser's earlier visit to the same route.
// The new visit expires soon unless the browser sends its cookie back.
func (s *server) startVisit(w http.ResponseWriter, r *http.Request, fresh store.Visit, entryCode string) error {
	if err := s.checkEntryCode(r, fresh.Route, entryCode); err != nil {
		return err
	}
	current, err := s.visitsOf(r)
	if err != nil {
		return err
	}
	old, replaces := current.on(fresh.Route)
	if replaces {
		defer s.locks.lock(old.Conversation())()
	}
	fresh.Visitor = random(visitorBytes)
	v := visit{Visit: fresh, token: random(tokenBytes), cookie: s.cookieFor(fresh.Route, current)}
	err = s.file.Update(func(tx *store.GuestTx) {
		tx.Visits().Delete(digest(old.token))
		register(tx, v, s.options.Settings.PendingTTL)
	})
	if err != nil {
		return err
	}
	s.setCookie(w, v)
	if replaces {
		s.leave(r, old.Conversation())
	}
	return nil
}

// chat serves the page. Only a navigation changes a visit, so that another
// site's image or frame cannot replace a visitor's cookie.
func (s *server) chat(w http.ResponseWriter, r *http.Request) error {
	route, destination := r.PathValue("identity"), r.Header.Get("Sec-Fetch-Dest")
	navigation := destination == "" || destination == "document"
	if !validRouteName(route) {
		return errUnavailable
	}
	params, entryCode, err := linkParams(r.URL.RawQuery)
	if err != nil {
		return err
	}
	switch v, failure := s.requireVisit(w, r, route); {
	case failure == nil:
		if navigation && len(params) > 0 {
			err = s.renew(v, func(_ *store.GuestTx, stored *store.Visit) { stored.Params = params })
		}
	case !errors.Is(failure, errNoSession):
		err = failure
	case !navigation:
		err = errNotNavigation
	default:
		err = s.startVisit(w, r, store.Visit{Route: route, Params: params}, entryCode)
	}
	if err == nil {
		servePage(w, s.options.Settings.PageTitle, route)
	}
	return err
}

// rotate gives the browser a new conversation, and ends its streams of the old one.
func (s *server) rotate(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Identity  string `json:"identity"`
		EntryCode string `json:"entry_code"`
	}
	if err := s.readFields(w, r, &body); err != nil {
		return err
	}
	if !validRouteName(body.Identity) {
		return errIdentity
	}
	err := s.startVisit(w, r, store.Visit{Route: body.Identity}, body.EntryCode)
	return httpapi.Reply(w, r, map[string]string{"status": "rotated"}, err)
}

// hasVisitor reports whether a browser is in a conversation, or an unused invite leads to it.
func hasVisitor(tx *store.GuestTx, conversation string) bool {
	for _, table := range []store.Table[store.Visit]{tx.Pairs(), tx.Visits()} {
		for v := range table.All() {
			if v.Conversation() == conversation {
				return true
			}
		}
	}
	return false
}

// trashed reports whether the owner has closed a conversation, by trashing its session.
func (c *Chat) trashed(conversation string) bool {
	info, _ := c.options.Store.Info(c.options.Store.ConversationID(Name, conversation)) // a missing session is not in the trash
	return info.Trashed
}

// leave is called when a browser has moved out of a conversation. If no other browser is in it, leave tells the
// session so and closes its open questions, so that no run keeps waiting. The caller holds the conversation's lock.
func (s *server) leave(r *http.Request, conversation string) {
	var empty bool
	s.warn(s.file.View(func(tx *store.GuestTx) { empty = hasFrames(tx, conversation) && !hasVisitor(tx, conversation) }))
	if !empty {
		return
	}
	ctx, cancel := detachedContext(r)
	defer cancel()
	tell := func(id string, command session.Command) {
		// The session may have been purged, and a question may just have closed.
		err := session.Do(ctx, s.options.Host.Session(id), command)
		if err != nil && !session.Is(err, session.NotFound) && session.Explain(err).Code != session.Conflict {
			s.warn(err)
		}
	}
	tell(s.options.Store.ConversationID(Name, conversation), session.Note{Text: "The visitor has left this conversation."})
	for _, q := range s.questions.in(conversation) {
		tell(q.Session, session.Answer{QuestionID: q.ID, Channel: Name, Left: true})
	}
}
