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

// usable reports whether identity could name a route.
func usable(identity string) bool {
	return strings.TrimSpace(identity) != "" && utf8.ValidString(identity) && utf8.RuneCountInString(identity) <= maxIdentity &&
		!strings.ContainsFunc(identity, unicode.IsControl)
}

// readBody returns valid JSON. It counts the bytes that arrive, whatever length was declared.
func (d *doors) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	limit := d.options.Settings.MaxBodyBytes
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", limit)
	}
	if body = bytes.TrimPrefix(body, []byte("\ufeff")); !json.Valid(body) {
		body = spellNonFinite(body)
	}
	if err != nil || !utf8.Valid(body) || !json.Valid(body) {
		return nil, errNotJSON
	}
	return body, nil
}

var stringOrNonFinite = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`) })

// spellNonFinite turns the NaN and Infinity that some encoders write into a number
// out of range, so that they are refused as values and not as syntax.
func spellNonFinite(body []byte) []byte {
	return stringOrNonFinite().ReplaceAllFunc(body, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("1e999")
	})
}

// readFields reads a JSON object, of which it ignores the fields that it does not know.
func (d *doors) readFields(w http.ResponseWriter, r *http.Request, fields any) error {
	body, err := d.readBody(w, r)
	if err == nil && json.Unmarshal(body, fields) != nil {
		return refuse(http.StatusUnprocessableEntity, "the body must be an object whose fields are strings")
	}
	return err
}

// origin is the listener as the browser sees it. Anyone can set these headers,
// but another site's page only after a preflight, which no door grants.
func origin(r *http.Request) string {
	first := func(name string) string {
		value, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(value)
	}
	return canonical(cmp.Or(first("X-Forwarded-Proto"), "http") + "://" + cmp.Or(first("X-Forwarded-Host"), r.Host))
}

func canonical(origin string) string {
	if origin = strings.ToLower(origin); strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

// sameOrigin also passes a program, which sends no Origin.
func sameOrigin(r *http.Request) bool {
	from := r.Header.Get("Origin")
	return from == "" || canonical(from) == origin(r)
}

// client is whom a request's limits are counted against: the nearest address that
// is not a trusted proxy's or, since one customer gets a whole /64 of IPv6, its network.
func (d *doors) client(r *http.Request) netip.Prefix {
	address, _ := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, ok := parseAddress(strings.TrimSpace(hop))
		if !ok || !slices.ContainsFunc(d.options.Settings.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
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
