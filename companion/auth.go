package companion

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"agent/internal/httpapi"
	"agent/internal/session"
)

// codeLifetime is how long a browser has to start and redeem its code.
const codeLifetime = 2 * time.Minute

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self' blob: data:; " +
	"img-src 'self' blob: data:; media-src blob:; frame-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// tokens are the secrets that give access to the port.
type tokens struct {
	// owner allows everything, and limited everything except approving. limited is derived
	// from owner, so that both survive a restart when the config sets the owner's token.
	owner, limited string

	mu    sync.Mutex
	codes map[string]code
}

// code is a single-use stand-in for a token. It goes on a browser's command line, which other users can read.
type code struct {
	token   string
	expires time.Time
}

func newTokens(configured string) *tokens {
	t := &tokens{owner: configured, codes: map[string]code{}}
	if t.owner == "" {
		t.owner = rand.Text()
	}
	derived := hmac.New(sha256.New, []byte(t.owner))
	derived.Write([]byte("limited"))
	t.limited = hex.EncodeToString(derived.Sum(nil)[:16])
	return t
}

func (t *tokens) newCode(token string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.codes, func(_ string, c code) bool { return time.Now().After(c.expires) })
	secret := rand.Text()
	t.codes[secret] = code{token, time.Now().Add(codeLifetime)}
	return secret
}

func (t *tokens) redeem(secret string) (string, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.codes[secret]
	delete(t.codes, secret)
	return c.token, time.Now().Before(c.expires)
}

func hasToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && hmac.Equal([]byte(given), []byte(token))
}

// mayApprove reports whether the request may answer an approval.
func (s *Server) mayApprove(r *http.Request) bool {
	return s.options.Approvals && hasToken(r, s.tokens.owner)
}

// granted returns the capabilities of a request that has a token.
func (s *Server) granted(r *http.Request) session.Capability {
	if s.mayApprove(r) {
		return session.AnyClient | session.Approver
	}
	return session.AnyClient
}

// authenticated lets through only a request with a token.
func (s *Server) authenticated(next http.Handler) http.Handler {
	return httpapi.Handler(func(w http.ResponseWriter, r *http.Request) error {
		if !hasToken(r, s.tokens.owner) && !hasToken(r, s.tokens.limited) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return session.Errorf(session.Unauthorized, "the token is missing or no longer valid: get a new link with `agent companion`")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// sameSiteOnly keeps other sites out. It refuses an unknown Host, which could be DNS
// rebinding, and a write with a foreign Origin, which comes from another site's page.
func (s *Server) sameSiteOnly(next http.Handler) http.Handler {
	return httpapi.Handler(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")

		name := (&url.URL{Host: r.Host}).Hostname()
		if !strings.EqualFold(name, "localhost") && !net.ParseIP(name).IsLoopback() && !s.isAllowedHost(name) {
			return session.Errorf(session.Forbidden, "this host name is not allowed: add it to `hosts` under [companion] in the config")
		}
		// A callback comes from another site by design, and its ticket guards it.
		writes := r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.HasPrefix(r.URL.Path, session.CallbackPrefix)
		if origin := r.Header.Get("Origin"); origin != "" && writes {
			if from, err := url.Parse(origin); err != nil || from.Host != r.Host && !s.isAllowedHost(from.Hostname()) {
				return session.Errorf(session.Forbidden, "requests from another site are refused")
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (s *Server) isAllowedHost(name string) bool {
	return slices.ContainsFunc(s.options.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}

type launchRequest struct {
	Code string `json:"code"`
}

// launch exchanges a single-use code for its token.
func (s *Server) launch(_ *http.Request, body launchRequest) (any, error) {
	token, ok := s.tokens.redeem(body.Code)
	if !ok {
		return nil, session.Errorf(session.Unauthorized, "this link has been used or has expired")
	}
	return map[string]string{"token": token}, nil
}
