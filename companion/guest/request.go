package guest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const maxIdentity = 256

var (
	errIdentity = refuse(http.StatusUnprocessableEntity, "identity must be a route's name, of 1 to %d characters", maxIdentity)
	errNotJSON  = refuse(http.StatusBadRequest, "the body is not valid JSON")
)

// validRouteName reports whether identity is well-formed. The config need not have such a route.
func validRouteName(identity string) bool {
	return strings.TrimSpace(identity) != "" && utf8.ValidString(identity) && utf8.RuneCountInString(identity) <= maxIdentity &&
		!strings.ContainsFunc(identity, unicode.IsControl)
}

// readBody returns valid JSON. It counts the bytes that arrive, whatever length was declared.
func (s *server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	limit := s.options.Settings.MaxBodyBytes
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", limit)
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if !json.Valid(body) {
		body = replaceNonFinite(body)
	}
	if err != nil || !utf8.Valid(body) || !json.Valid(body) {
		return nil, errNotJSON
	}
	return body, nil
}

var stringOrNonFinite = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`) })

// replaceNonFinite turns the NaN and Infinity that some encoders write into an out-of-range number, so that
// they are refused as bad values (422) and not as bad syntax (400).
func replaceNonFinite(body []byte) []byte {
	return stringOrNonFinite().ReplaceAllFunc(body, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("1e999")
	})
}

// readFields decodes the request's JSON object into fields, and ignores unknown members.
func (s *server) readFields(w http.ResponseWriter, r *http.Request, fields any) error {
	body, err := s.readBody(w, r)
	if err == nil && json.Unmarshal(body, fields) != nil {
		return refuse(http.StatusUnprocessableEntity, "the body must be an object whose fields are strings")
	}
	return err
}

// origin returns this server's origin as the browser sees it. Trusting the X-Forwarded headers is safe here:
// another site's page can set them only after a CORS preflight, which no route grants.
func origin(r *http.Request) string {
	first := func(name string) string {
		value, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(value)
	}
	return canonical(cmp.Or(first("X-Forwarded-Proto"), "http") + "://" + cmp.Or(first("X-Forwarded-Host"), r.Host))
}

func canonical(origin string) string {
	origin = strings.ToLower(origin)
	if strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

// sameOrigin reports whether the request comes from the chat's own page, or from a program, which sends no Origin.
func sameOrigin(r *http.Request) bool {
	from := r.Header.Get("Origin")
	return from == "" || canonical(from) == origin(r)
}

// client returns the network that a request's rate limits are counted against. It is the nearest address that
// is not a trusted proxy's. For IPv6 it is that address's /64, since one customer gets a whole /64.
func (s *server) client(r *http.Request) netip.Prefix {
	address, _ := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, ok := parseAddress(strings.TrimSpace(hop))
		if !ok || !slices.ContainsFunc(s.options.Settings.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
			break
		}
		address = before
	}
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

func parseAddress(text string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap(), true
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}
