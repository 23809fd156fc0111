package mcp

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/session"
)

// handler serves s until the test ends. It then closes the sessions, since a client does not wait long to close its own.
func handler(t *testing.T, s *sdk.Server) http.HandlerFunc {
	t.Cleanup(func() { closeSessions(s) })
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil).ServeHTTP
}

func listen(t *testing.T, h http.HandlerFunc) config.MCPServer {
	web := httptest.NewServer(h)
	t.Cleanup(web.Close)
	return config.MCPServer{
		Name: "s", URL: web.URL + "/dummy-path/mcp?key=dummy-query", Wait: patience, Timeout: patience,
		Headers: map[string]string{"Authorization": "Bearer dummy-header"},
	}
}

func closeSessions(s *sdk.Server) {
	for session := range s.Sessions() {
		_ = session.Close()
	}
}

func TestHeadersFollowARedirectOnlyOnTheSameHost(t *testing.T) {
	serve := handler(t, newServer())
	c := start(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer dummy-header" {
			t.Errorf("%s %s lacks the header", r.Method, r.URL)
		}
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
			return
		}
		serve(w, r)
	}))
	contains(t, c.call("echo", `{"a":1}`), `{"a":1}`)

	other := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the other host got a request") })
	c = start(t, listen(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP))
	contains(t, c.reaches(session.ServerFailed).Problem, "redirects to http://127.0.0.1:")
}

func TestAnEndpointThatFailsSaysWhyWithoutSecrets(t *testing.T) {
	for want, h := range map[string]http.HandlerFunc{
		"401 Unauthorized; check the token": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"must be a streamable HTTP":         http.NotFound,
		"text/html":                         func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"cannot reach 127.0.0.1:":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"refused [hidden] at /[hidden]/mcp?key=[hidden]": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"refused %s at %s"}}`, r.Header.Get("Authorization"), r.URL)
		},
	} {
		problem := start(t, listen(t, h)).reaches(session.ServerFailed).Problem
		contains(t, problem, want)
		if strings.Contains(problem, "dummy") {
			t.Errorf("a secret is in %q", problem)
		}
	}
}

func TestAnEndpointThatHangsIsLeft(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		s := newServer()
		serve, reached := handler(t, s), make(chan bool, 9)
		c := start(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != method {
				serve(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			reached <- true
			<-r.Context().Done()
		}))
		if method == http.MethodDelete {
			c.reaches(session.ServerReady)
		} else {
			<-reached
		}
		// The SDK's own attempts to reconnect take over 13 s.
		stuck := time.AfterFunc(10*time.Second, func() { t.Errorf("Close waits for the %s", method) })
		c.Close()
		stuck.Stop()
	}
}

func TestAForgottenSessionIsRenewed(t *testing.T) {
	s := newServer()
	var serve atomic.Value
	serve.Store(handler(t, s))
	c := start(t, listen(t, func(w http.ResponseWriter, r *http.Request) { serve.Load().(http.HandlerFunc)(w, r) }))
	action := c.prepare("echo", "")
	serve.Store(handler(t, s))
	_, err := action.Run(t.Context())
	contains(t, err, "a new one is starting")
	contains(t, c.call("echo", `{"a":1}`), `{"a":1}`)
}

func TestAServerWithoutTheHandshakeWorks(t *testing.T) {
	s := newServer()
	serve := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: true})
	c := start(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		if bytes.Contains(request, []byte(`"initialize"`)) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":%d,"message":"too old"}}`, sdk.CodeUnsupportedProtocolVersion)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(request))
		serve.ServeHTTP(w, r)
	}))
	contains(t, c.call("echo", `{"a":1}`), `{"a":1}`)
}
