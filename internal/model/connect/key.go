package connect

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"agent/internal/config"
)

// keyHeaders lists the headers in which e's server may take its key, the usual one first.
func keyHeaders(e config.Endpoint) []string {
	switch api := config.FindAPI(e.API); {
	case e.KeyIsToken, e.Cloud == config.Bedrock:
		return []string{"Authorization"}
	case api.KeyHeaders != nil:
		return api.KeyHeaders
	case e.Cloud == config.Azure:
		return []string{"Api-Key", "Authorization"}
	case config.CloudAt(e.BaseURL) == config.Azure, strings.Contains(e.Query, "api-version="):
		return []string{"Authorization", "Api-Key"}
	default:
		return []string{"Authorization"}
	}
}

// minQuotedKey is the shortest key to look for in an error. A placeholder such as "x" or "key" would match
// ordinary words.
const minQuotedKey = 8

// account is one key at one server.
type account struct{ api, baseURL, key string }

// acceptedHeaders maps an account to the header in which its key was accepted.
var acceptedHeaders sync.Map

// sendWithKey sends r with the key in the usual header. If that is refused and the API has a second header
// for keys, it tries that one, and it remembers which was accepted. It cannot send both at once, because
// Bedrock rejects such a request.
func sendWithKey(r *http.Request, e config.Endpoint) (*http.Response, error) {
	headers, id := keyHeaders(e), account{e.API, e.BaseURL, e.Key}
	if accepted, ok := acceptedHeaders.Load(id); ok && slices.Contains(headers, accepted.(string)) {
		headers = []string{accepted.(string)}
	}
	attempt := func(header string, body io.ReadCloser) (*http.Response, error) {
		keyed := r.Clone(r.Context())
		keyed.Body = body
		setKey(keyed, header, e.Key)
		res, err := send(keyed, e)
		if err == nil && res.StatusCode == http.StatusOK && r.Method == http.MethodPost {
			acceptedHeaders.Store(id, header)
		}
		return res, err
	}
	first, err := attempt(headers[0], r.Body)
	if err != nil || len(headers) == 1 || !isUnauthorized(first) {
		return first, err
	}
	// A server that repeats the key, or gives Anthropic's answer to a wrong one, did read the header.
	if said := bufferBody(first); bytes.Contains(said, []byte("invalid x-api-key")) || len(e.Key) >= minQuotedKey && bytes.Contains(said, []byte(e.Key)) {
		return first, nil
	}
	body, err := r.GetBody()
	if err != nil {
		return first, nil
	}
	second, err := attempt(headers[1], body)
	if err == nil && isUnauthorized(second) {
		second.Body.Close()
		return first, nil // The first response is more likely to say what is wrong.
	}
	return second, err
}

// setKey puts key in the given header, unless the user has configured that header.
func setKey(r *http.Request, header, key string) {
	if header == "Authorization" {
		key = "Bearer " + key
	}
	if r.Header.Get(header) == "" {
		r.Header.Set(header, key)
	}
}

// isUnauthorized reports whether the key was refused. Some gateways answer 400 when the Authorization
// header is missing.
func isUnauthorized(res *http.Response) bool {
	if res.StatusCode == http.StatusBadRequest {
		return bytes.Contains(bytes.ToLower(bufferBody(res)), []byte("authorization"))
	}
	return res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden
}

// bufferBody returns the start of a response's body, and leaves those bytes ready to be read again.
func bufferBody(res *http.Response) []byte {
	const limit = 64 << 10
	start, _ := io.ReadAll(io.LimitReader(res.Body, limit))
	res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(start))
	return start
}
