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
	switch {
	case e.KeyIsToken, e.Cloud == config.Bedrock:
		return []string{"Authorization"}
	case e.API == config.MessagesAPI:
		return []string{"X-Api-Key", "Authorization"}
	case e.API == config.GeminiAPI:
		return []string{"X-Goog-Api-Key"}
	case e.Cloud == config.Azure:
		return []string{"Api-Key", "Authorization"}
	case config.CloudAt(e.BaseURL) == config.Azure, strings.Contains(e.Query, "api-version="):
		return []string{"Authorization", "Api-Key"}
	default:
		return []string{"Authorization"}
	}
}

// minQuotedKey keeps a placeholder such as "x" or "key" from being found in ordinary words.
const minQuotedKey = 8

// account is one key at one server.
type account struct{ api, baseURL, key string }

// acceptedHeaders maps an account to the header in which its key was accepted.
var acceptedHeaders sync.Map

// sendWithKey puts the key in one header. Some servers read only the other one, and
// Bedrock refuses a request that has both. So until the server has accepted a header,
// a refused key is sent once more in the other.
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
	if err != nil || len(headers) == 1 || !isUnauthorized(first) || r.GetBody == nil {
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
		return first, nil // The first refusal is the more likely to say what is wrong.
	}
	return second, err
}

// setKey leaves a header that the user has configured as it is.
func setKey(r *http.Request, header, key string) {
	if header == "Authorization" {
		key = "Bearer " + key
	}
	if r.Header.Get(header) == "" {
		r.Header.Set(header, key)
	}
}

// isUnauthorized also knows the gateways that call a missing header a bad request.
func isUnauthorized(res *http.Response) bool {
	if res.StatusCode == http.StatusBadRequest {
		return bytes.Contains(bytes.ToLower(bufferBody(res)), []byte("authorization"))
	}
	return res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden
}

// bufferBody returns the start of a response's body, and leaves that to be read again.
func bufferBody(res *http.Response) []byte {
	const limit = 64 << 10
	start, _ := io.ReadAll(io.LimitReader(res.Body, limit))
	res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(start))
	return start
}
