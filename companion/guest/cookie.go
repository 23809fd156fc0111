package guest

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"agent/store"
)

// cookieName is the name of a browser's first cookie, and the start of its others' names.
// It has the prefix __Host- wherever a browser honours that, which keeps sibling hosts from setting it.
func (d *doors) cookieName() string {
	if d.options.Settings.CookieSecure {
		return "__Host-tai_web_session"
	}
	return "tai_web_session"
}

// visits are a browser's, one for each route that it has opened.
type visits []visit

func (held visits) on(route string) (v visit, found bool) {
	if at := slices.IndexFunc(held, func(v visit) bool { return v.Route == route }); at >= 0 {
		return held[at], true
	}
	return v, false
}

// visitsOf returns the live visits that a request's cookies stand for.
// The stored visit says which route a token is for, and the cookie's name does not.
func (d *doors) visitsOf(r *http.Request) (held visits, err error) {
	length := base64.RawURLEncoding.EncodedLen(tokenBytes)
	err = d.file.View(func(tx *store.GuestTx) {
		for _, cookie := range r.Cookies() {
			if !strings.HasPrefix(cookie.Name, d.cookieName()) || !urlSafe(cookie.Value, length, length) {
				continue
			}
			if stored, live := tx.Visits().Get(digest(cookie.Value)); live {
				held = append(held, visit{stored, cookie.Value, cookie.Name, tx.Visits().Expires(digest(cookie.Value))})
			}
		}
	})
	return held, err
}

// cookieFor names the cookie of a new visit, so that it overwrites no other route's.
func (d *doors) cookieFor(route string, held visits) string {
	if old, found := held.on(route); found {
		return old.cookie
	}
	if slices.ContainsFunc(held, func(v visit) bool { return v.cookie == d.cookieName() }) {
		return d.cookieName() + "_" + digest(route)[:12] // a route's name may have any characters
	}
	return d.cookieName()
}

// setCookie gives a mistyped route's cookie a short life, since a browser keeps only so many.
func (d *doors) setCookie(w http.ResponseWriter, v visit) {
	life := d.options.Settings.SessionTTL
	if !d.routed(v.Route) {
		life = d.options.Settings.PendingTTL
	}
	cookie := &http.Cookie{Name: v.cookie, Value: v.token, Path: basePath, HttpOnly: true, SameSite: http.SameSiteLaxMode, MaxAge: int(life.Seconds())}
	if d.options.Settings.CookieSecure {
		cookie.Path, cookie.Secure = "/", true
	}
	http.SetCookie(w, cookie)
}
