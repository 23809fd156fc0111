package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/session"
)

func TestAServerOfTheOlderTransportWorks(t *testing.T) {
	s := newServer()
	add(s, "large", func(context.Context, *sdk.CallToolRequest) string { return "start " + strings.Repeat("x", largeBytes) })
	s.AddTool(&sdk.Tool{Name: "id", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{StructuredContent: json.RawMessage(`{"id":9007199254740993}`)}, nil
		})
	serve := sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s }, nil)
	c := start(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer dummy-header" {
			t.Errorf("%s %s lacks the header", r.Method, r.URL)
		}
		if r.Method == http.MethodGet {
			w = pinging{w}
		}
		serve.ServeHTTP(w, r)
	}))
	contains(t, c.call("echo", `{"a":1}`), `{"a":1}`)
	contains(t, c.call("id", ""), "9007199254740993")
	contains(t, c.call("large", ""), "start xxx")

	closeSessions(s)
	c.until(func(s session.Server) bool { return s.State == session.ServerReady && s.Problem != "" })
	contains(t, c.call("echo", `{"a":2}`), `{"a":2}`)
}

// pinging follows each event with two that are not MCP.
type pinging struct{ http.ResponseWriter }

func (p pinging) Flush() {
	fmt.Fprint(p.ResponseWriter, ": alive\n\nevent: ping\ndata: now\n\n")
	p.ResponseWriter.(http.Flusher).Flush()
}

func TestTheOlderTransportStaysOnItsOriginAndSaysWhyItFails(t *testing.T) {
	other := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the other host got a request") })
	for want, stream := range map[string]http.HandlerFunc{
		"redirects to http://127.0.0.1:": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
		"401 Unauthorized; check the token": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"405 Method Not Allowed":            http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP,
	} {
		c := start(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			stream(w, r)
		}))
		contains(t, c.reaches(session.ServerFailed).Problem, want)
	}
}

func TestASignInIsDiscoveredWhereOnlyAGetIsChallenged(t *testing.T) {
	server := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer scope="read"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	found, err := discover(t.Context(), server)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, found.header, `scope="read"`)
}

func TestTheOlderTransportTakesASignIn(t *testing.T) {
	a := newAccount(t)
	a.server.URL += "/sse"
	c := a.start()
	contains(t, c.reaches(session.ServerFailed).Problem, "run `agent mcp login s`")
	a.login()
	c.reaches(session.ServerReady)
	c.tool("whoami")
}
