package guest

import (
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"agent/internal/transcript"
)

// The bounds of a link's parameters.
const (
	maxParams     = 16
	maxParamName  = 64
	maxParamValue = 512
	maxParamBytes = 2048
)

// The parameters that the chat uses itself, and never stores.
const (
	pairParam  = "tai_pair"
	entryParam = "tai_entry"
)

// linkParams parses the chat link's query. An error names the first limit that is exceeded, and quotes nothing
// from the link.
func linkParams(query string) (params map[string]string, entryCode string, err error) {
	invalid := func(format string, args ...any) error {
		refused := refuse(http.StatusBadRequest, "this link is not valid: "+format, args...)
		refused.code = "link_params_invalid"
		return refused
	}
	params = map[string]string{}
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(field, "=")
		name = unescape(name)
		if _, seen := params[name]; seen {
			return nil, "", invalid("it has a duplicate parameter")
		}
		params[name] = unescape(value)
	}
	entryCode = params[entryParam]
	delete(params, entryParam)
	delete(params, pairParam)
	if len(params) > maxParams {
		return nil, "", invalid("it may have at most %d parameters", maxParams)
	}
	for name := range params {
		if !urlSafe(name, 1, maxParamName) {
			return nil, "", invalid("a parameter's key must be 1 to %d letters, digits, hyphens and underscores", maxParamName)
		}
	}
	for _, value := range params {
		if utf8.RuneCountInString(value) > maxParamValue {
			return nil, "", invalid("a parameter's value may have at most %d characters", maxParamValue)
		}
	}
	if encoded, _ := transcript.JSON(params); len(encoded) > maxParamBytes { // strings always marshal
		return nil, "", invalid("its parameters may take at most %d bytes in all", maxParamBytes)
	}
	return params, entryCode, nil
}

// unescape decodes part of a query as a browser does, so a stray % stays a %. url.ParseQuery would drop such a
// field, and any field with a semicolon.
func unescape(text string) string {
	var plain strings.Builder
	text = strings.ReplaceAll(text, "+", " ")
	for text != "" {
		next, width := text[:1], 1
		if next == "%" && len(text) >= 3 {
			if decoded, err := url.PathUnescape(text[:3]); err == nil {
				next, width = decoded, 3
			}
		}
		plain.WriteString(next)
		text = text[width:]
	}
	return strings.ToValidUTF8(plain.String(), "\ufffd")
}

// urlSafe reports whether text has shortest to longest characters, all from [A-Za-z0-9_-].
func urlSafe(text string, shortest, longest int) bool {
	return len(text) >= shortest && len(text) <= longest && strings.Trim(text, pairAlphabet+"abcdefghijklmnopqrstuvwxyz_-") == ""
}
