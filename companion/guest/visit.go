package guest

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"time"

	"agent/internal/wire"
	"agent/store"
)

// How many random bytes each of these holds.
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

// digest is all that is stored of a token or a code.
func digest(secret string) string { return store.Digest([]byte(secret)) }

// resolve returns the request's visit to a route, which it renews. A token of
// another route is refused exactly as an unknown one is.
func (d *doors) resolve(w http.ResponseWriter, r *http.Request, route string) (visit, error) {
	held, err := d.visitsOf(r)
	if err != nil {
		return visit{}, err
	}
	v, found := held.on(route)
	if !found {
		return v, errNoSession
	}
	return v, d.keepAlive(w, v)
}

// keepAlive renews a visit and its cookie, unless the config lacks the route.
func (d *doors) keepAlive(w http.ResponseWriter, v visit) error {
	if !d.routed(v.Route) {
		return nil
	}
	// A renewal that gains next to nothing is not worth a write to disk.
	if life := d.options.Settings.SessionTTL; d.now().Add(life).Sub(v.expires).Abs() > min(life/100, time.Minute) {
		if err := d.renew(v, func(*store.GuestTx, *store.Visit) {}); err != nil {
			return err
		}
	}
	d.setCookie(w, v)
	return nil
}

// renew gives a visit its full life, after a change, unless it has ended meanwhile.
func (d *doors) renew(v visit, change func(*store.GuestTx, *store.Visit)) error {
	var live bool
	err := d.file.Update(func(tx *store.GuestTx) {
		if v.Visit, live = tx.Visits().Get(digest(v.token)); live {
			change(tx, &v.Visit)
			register(tx, v, d.options.Settings.SessionTTL)
		}
	})
	if err == nil && !live {
		return errNoSession
	}
	return err
}

func register(tx *store.GuestTx, v visit, life time.Duration) {
	tx.Visits().Put(digest(v.token), v.Visit, tx.Now.Add(life))
	remember(tx, v.Conversation(), tx.Now.Add(life))
}

// mint starts a visit, if the gate allows, in the place of the browser's visit to the
// same route, if it has one. The visit is short-lived until its cookie comes back.
func (d *doors) mint(w http.ResponseWriter, r *http.Request, fresh store.Visit, entryCode string) error {
	if err := d.admit(r, fresh.Route, entryCode); err != nil {
		return err
	}
	held, err := d.visitsOf(r)
	if err != nil {
		return err
	}
	old, replaces := held.on(fresh.Route)
	if replaces {
		defer d.rooms.takeFloor(old.Conversation())()
	}
	fresh.Visitor = random(visitorBytes)
	v := visit{Visit: fresh, token: random(tokenBytes), cookie: d.cookieFor(fresh.Route, held)}
	err = d.file.Update(func(tx *store.GuestTx) {
		tx.Visits().Delete(digest(old.token))
		register(tx, v, d.options.Settings.PendingTTL)
	})
	if err != nil {
		return err
	}
	d.setCookie(w, v)
	if replaces {
		d.leave(r, old.Conversation())
	}
	return nil
}

// chat serves the page. Only a navigation changes a visit, so that another
// site's image or frame cannot replace a visitor's cookie.
func (d *doors) chat(w http.ResponseWriter, r *http.Request) error {
	route, destination := r.PathValue("identity"), r.Header.Get("Sec-Fetch-Dest")
	navigation := destination == "" || destination == "document"
	if !usable(route) {
		return errUnavailable
	}
	params, entryCode, err := linkParams(r.URL.RawQuery)
	if err != nil {
		return err
	}
	switch v, failure := d.resolve(w, r, route); {
	case failure == nil:
		if navigation && len(params) > 0 {
			err = d.renew(v, func(_ *store.GuestTx, stored *store.Visit) { stored.Params = params })
		}
	case !errors.Is(failure, errNoSession):
		err = failure
	case !navigation:
		err = errNotNavigation
	default:
		err = d.mint(w, r, store.Visit{Route: route, Params: params}, entryCode)
	}
	if err == nil {
		d.page.serveHTML(w, route)
	}
	return err
}

// rotate gives the browser a new conversation, and ends its streams of the old one.
func (d *doors) rotate(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Identity  string `json:"identity"`
		EntryCode string `json:"entry_code"`
	}
	if err := d.readFields(w, r, &body); err != nil {
		return err
	}
	if !usable(body.Identity) {
		return errIdentity
	}
	if err := d.mint(w, r, store.Visit{Route: body.Identity}, body.EntryCode); err != nil {
		return err
	}
	wire.Respond(w, map[string]string{"status": "rotated"})
	return nil
}
