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

// visit is a browser's session, and the token that stands for it.
type visit struct {
	store.Visit
	token string
}

func random(bytes int) string {
	data := make([]byte, bytes)
	rand.Read(data)
	return base64.RawURLEncoding.EncodeToString(data)
}

// digest is all that is stored of a token or a code.
func digest(secret string) string { return store.Digest([]byte(secret)) }

// cookie has the prefix __Host- wherever a browser honours that, which keeps sibling hosts from setting it.
func (d *doors) cookie(token string) *http.Cookie {
	cookie := &http.Cookie{
		Name: "tai_web_session", Value: token, Path: basePath, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		MaxAge: int(d.options.Settings.SessionTTL.Seconds()),
	}
	if d.options.Settings.CookieSecure {
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+cookie.Name, "/", true
	}
	return cookie
}

// lookUp returns the request's visit and when that expires, or errNoSession.
func (d *doors) lookUp(r *http.Request) (v visit, expires time.Time, err error) {
	length := base64.RawURLEncoding.EncodedLen(tokenBytes)
	cookie, err := r.Cookie(d.cookie("").Name)
	if err != nil || !urlSafe(cookie.Value, length, length) {
		return v, expires, errNoSession
	}
	v.token = cookie.Value
	err = d.file.View(func(tx *store.GuestTx) {
		v.Visit, _ = tx.Visits().Get(digest(v.token))
		expires = tx.Visits().Expires(digest(v.token))
	})
	if err == nil && expires.IsZero() {
		err = errNoSession
	}
	return v, expires, err
}

// resolve returns the request's visit, which it renews. One of another route,
// unless route is empty, is refused exactly as an unknown one is.
func (d *doors) resolve(w http.ResponseWriter, r *http.Request, route string) (visit, error) {
	v, expires, err := d.lookUp(r)
	if err != nil {
		return v, err
	}
	if route != "" && v.Route != route {
		return v, errNoSession
	}
	// A renewal that gains next to nothing is not worth a write to disk.
	if life := d.options.Settings.SessionTTL; d.now().Add(life).Sub(expires).Abs() > min(life/100, time.Minute) {
		if err := d.renew(v, func(*store.GuestTx, *store.Visit) {}); err != nil {
			return v, err
		}
	}
	http.SetCookie(w, d.cookie(v.token))
	return v, nil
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

// mint starts a visit, if the gate allows, in the place of the one whose token is
// replaced. It is short-lived until its cookie comes back.
func (d *doors) mint(w http.ResponseWriter, r *http.Request, fresh store.Visit, entryCode, replaced string) error {
	if err := d.admit(r, fresh.Route, entryCode); err != nil {
		return err
	}
	fresh.Visitor = random(visitorBytes)
	v := visit{fresh, random(tokenBytes)}
	err := d.file.Update(func(tx *store.GuestTx) {
		tx.Visits().Delete(digest(replaced))
		register(tx, v, d.options.Settings.PendingTTL)
	})
	if err == nil {
		http.SetCookie(w, d.cookie(v.token))
	}
	return err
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
		err = d.mint(w, r, store.Visit{Route: route, Params: params}, entryCode, "")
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
	old, _, err := d.lookUp(r)
	if err == nil {
		defer d.rooms.takeFloor(old.Conversation())()
	} else if !errors.Is(err, errNoSession) {
		return err
	}
	if err := d.mint(w, r, store.Visit{Route: body.Identity}, body.EntryCode, old.token); err != nil {
		return err
	}
	wire.Respond(w, map[string]string{"status": "rotated"})
	return nil
}
