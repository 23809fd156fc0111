package guest

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"agent/store"
)

// cookieName returns the name of a browser's first cookie, which its other cookies' names start with. A secure
// cookie has the prefix __Host-, which keeps sibling hosts from setting it.
func (s *server) cookieName() string {
	if s.options.Settings.CookieSecure {
		return "__Host-tai_web_session"
	}
	return "tai_web_session"
}

// visits are one browser's visits, one for each route that it has opened.
type visits []visit

func (current visits) on(route string) (v visit, found bool) {
	if at := slices.IndexFunc(current, func(v visit) bool { return v.Route == route }); at >= 0 {
		return current[at], true
	}
	return v, false
}

// visitsOf returns the live visits that a request's cookies stand for.
// The stored visit says which route a token is for, and the cookie's name does not.
func (s *server) visitsOf(r *http.Request) (current visits, err error) {
	length := base64.RawURLEncoding.EncodedLen(tokenBytes)
	err = s.file.View(func(tx *store.GuestTx) {
		for _, cookie := range r.Cookies() {
			if !strings.HasPrefix(cookie.Name, s.cookieName()) || !urlSafe(cookie.Value, length, length) {
				continue
			}
			if stored, live := tx.Visits().Get(digest(cookie.Value)); live {
				current = append(current, visit{stored, cookie.Value, cookie.Name, tx.Visits().Expires(digest(cookie.Value))})
			}
		}
	})
	return current, err
}

// cookieFor names the cookie of a new visit, so that it overwrites no other route's.
func (s *server) cookieFor(route string, current visits) string {
	if old, found := current.on(route); found {
		return old.cookie
	}
	if slices.ContainsFunc(current, func(v visit) bool { return v.cookie == s.cookieName() }) {
		return s.cookieName() + "_" + digest(route)[:12] // a route's name may have any characters
	}
	return s.cookieName()
}

// setCookie sends a visit's cookie. The cookie of a route that the config lacks, such as a mistyped one,
// expires soon, since a browser keeps a limited number of cookies.
func (s *server) setCookie(w http.ResponseWriter, v visit) {
	life := s.options.Settings.SessionTTL
	if !s.hasRoute(v.Route) {
		life = s.options.Settings.PendingTTL
	}
	cookie := &http.Cookie{Name: v.cookie, Value: v.token, Path: basePath, HttpOnly: true, SameSite: http.SameSiteLaxMode, MaxAge: int(life.Seconds())}
	if s.options.Settings.CookieSecure {
		cookie.Path, cookie.Secure = "/", true
	}
	http.SetCookie(w, cookie)
}
