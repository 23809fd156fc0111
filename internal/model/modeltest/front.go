package modeltest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Front starts a server on loopback that sits in front of the model server, like a gateway or a cloud, and
// returns its URL. It stops when the test ends.
func Front(t testing.TB, handle http.HandlerFunc) string {
	front := httptest.NewServer(handle)
	t.Cleanup(front.Close)
	return front.URL
}

// Pass forwards to s a request that a front has accepted. The route is the path and query on s. If body is
// nil, the request's own body is forwarded.
func (s *Server) Pass(w http.ResponseWriter, r *http.Request, route string, body []byte) {
	if body == nil {
		body, _ = io.ReadAll(r.Body)
	}
	inner, _ := http.NewRequestWithContext(r.Context(), r.Method, s.Root+route, bytes.NewReader(body))
	inner.Header = r.Header
	res, err := http.DefaultTransport.RoundTrip(inner)
	if err != nil {
		Refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	defer res.Body.Close()
	w.Header().Set("Content-Type", res.Header.Get("Content-Type"))
	w.WriteHeader(res.StatusCode)
	_, _ = io.Copy(w, res.Body)
}

// Refuse answers with an error in the shape that most servers use.
func Refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": message}})
}

// hasTwoCredentials reports whether r has both kinds of key header. If so it refuses r, as Bedrock does.
func hasTwoCredentials(w http.ResponseWriter, r *http.Request) bool {
	both := r.Header.Get("Authorization") != "" && r.Header.Get("X-Api-Key") != ""
	if both {
		Refuse(w, http.StatusUnauthorized, "request must not include both 'authorization' and 'x-api-key' headers")
	}
	return both
}

// KeyedFront starts a front that accepts a request only if the given header has the given value, and only
// if it has a single credential.
func (s *Server) KeyedFront(t testing.TB, header, value string) string {
	return Front(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case hasTwoCredentials(w, r):
		case r.Header.Get(header) != value:
			Refuse(w, http.StatusUnauthorized, "no valid "+header+" header")
		default:
			s.Pass(w, r, r.URL.RequestURI(), nil)
		}
	})
}

// AzureFront starts an imitation of an Azure OpenAI resource. It accepts a key in Api-Key or a bearer
// token, and its paths outside /openai/v1 need an api-version.
func (s *Server) AzureFront(t testing.TB, key, token string) string {
	return Front(t, func(w http.ResponseWriter, r *http.Request) {
		path, dated := r.URL.Path, r.URL.Query().Get("api-version") != ""
		switch {
		case r.Header.Get("Api-Key") != key && bearer(r.Header) != token:
			Refuse(w, http.StatusUnauthorized, "Access denied due to invalid subscription key or wrong API endpoint.")
		case strings.HasPrefix(path, "/openai/v1/"):
			s.Pass(w, r, strings.TrimPrefix(path, "/openai"), nil)
		case dated && path == "/openai/responses":
			s.Pass(w, r, "/v1/responses", nil)
		case dated && strings.HasPrefix(path, "/openai/deployments/") && strings.HasSuffix(path, "/chat/completions"):
			s.Pass(w, r, "/v1/chat/completions", nil)
		default:
			Refuse(w, http.StatusNotFound, "Resource not found")
		}
	})
}

// VertexFront serves Gemini and Claude under scope, such as /projects/P/locations/L, to
// a request that has the given header's value.
func (s *Server) VertexFront(t testing.TB, scope, header, value string) string {
	return Front(t, func(w http.ResponseWriter, r *http.Request) {
		gemini, isGemini := strings.CutPrefix(r.URL.RequestURI(), "/v1beta1"+scope+"/publishers/google/models/")
		claude, isClaude := strings.CutPrefix(r.URL.Path, "/v1"+scope+"/publishers/anthropic/models/")
		claude, streams := strings.CutSuffix(claude, ":streamRawPredict")
		switch {
		case r.Header.Get(header) != value:
			Refuse(w, http.StatusUnauthorized, "Request had invalid authentication credentials.")
		case isGemini:
			s.Pass(w, r, "/v1beta/models/"+gemini, nil)
		case isClaude && streams:
			body, _ := io.ReadAll(r.Body)
			s.passHostedClaude(w, r, body, claude, "vertex-2023-10-16")
		default:
			Refuse(w, http.StatusNotFound, "no such path: "+r.URL.Path)
		}
	})
}

// passHostedClaude converts a cloud's form of a Messages request, which has the version in its body and
// the model in its path, and forwards it.
func (s *Server) passHostedClaude(w http.ResponseWriter, r *http.Request, body []byte, model, version string) {
	var fields map[string]any
	if json.Unmarshal(body, &fields) != nil || fields["anthropic_version"] != version || fields["model"] != nil {
		Refuse(w, http.StatusBadRequest, "the body needs the anthropic_version "+version+", and no model")
		return
	}
	delete(fields, "anthropic_version")
	fields["model"], fields["stream"] = model, true
	body, _ = json.Marshal(fields)
	r.Header.Set("Anthropic-Version", "2023-06-01")
	s.Pass(w, r, "/v1/messages", body)
}
