package companion

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"agent/internal/wire"
)

// codeLifetime is how long a browser has to start and redeem its code.
const codeLifetime = 2 * time.Minute

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// keys are the secrets that open the port.
type keys struct {
	// owner does everything. limited does everything but approve, and is derived
	// from owner so that it too survives a restart when that is configured.
	owner, limited string

	mu    sync.Mutex
	codes map[string]code
}

// code stands for a token in a browser's arguments, which others can read.
type code struct {
	token   string
	expires time.Time
}

func newKeys(configured string) *keys {
	k := &keys{owner: configured, codes: map[string]code{}}
	if k.owner == "" {
		k.owner = rand.Text()
	}
	derived := hmac.New(sha256.New, []byte(k.owner))
	derived.Write([]byte("limited"))
	k.limited = hex.EncodeToString(derived.Sum(nil)[:16])
	return k
}

func (k *keys) mint(token string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	for secret, c := range k.codes {
		if time.Now().After(c.expires) {
			delete(k.codes, secret)
		}
	}
	secret := rand.Text()
	k.codes[secret] = code{token, time.Now().Add(codeLifetime)}
	return secret
}

func (k *keys) redeem(secret string) (string, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := k.codes[secret]
	delete(k.codes, secret)
	return c.token, time.Now().Before(c.expires)
}

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && hmac.Equal([]byte(given), []byte(token))
}

// mayApprove reports whether the request may answer an approval.
func (s *Server) mayApprove(r *http.Request) bool {
	return s.options.Approvals && bears(r, s.keys.owner)
}

// authenticated lets through only a request with a token.
func (s *Server) authenticated(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		if !bears(r, s.keys.owner) && !bears(r, s.keys.limited) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return wire.Errorf(wire.Unauthorized, "the token is missing or no longer valid: get a new link with `agent companion`")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// guarded keeps other sites out: a foreign Host is DNS rebinding, and a foreign
// Origin is another page writing.
func (s *Server) guarded(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")

		name := (&url.URL{Host: r.Host}).Hostname()
		if !strings.EqualFold(name, "localhost") && !net.ParseIP(name).IsLoopback() && !s.configured(name) {
			return wire.Errorf(wire.Forbidden, "this host name is not allowed: add it to `hosts` under [companion] in the config")
		}
		// A callback comes from another site by design, and its ticket guards it.
		writes := r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.HasPrefix(r.URL.Path, callbackPrefix)
		if origin := r.Header.Get("Origin"); origin != "" && writes {
			if from, err := url.Parse(origin); err != nil || from.Host != r.Host && !s.configured(from.Hostname()) {
				return wire.Errorf(wire.Forbidden, "requests from another site are refused")
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (s *Server) configured(name string) bool {
	return slices.ContainsFunc(s.options.Config.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}

// launch trades a single-use code for its token.
func (s *Server) launch(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Code string `json:"code"`
	}
	if err := wire.Decode(r, smallBody, &body); err != nil {
		return err
	}
	token, ok := s.keys.redeem(body.Code)
	if !ok {
		return wire.Errorf(wire.Unauthorized, "this link has been used or has expired")
	}
	wire.Respond(w, map[string]string{"token": token})
	return nil
}
