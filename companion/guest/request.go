package guest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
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
