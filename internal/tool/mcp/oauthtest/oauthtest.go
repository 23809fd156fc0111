// Package oauthtest serves an MCP server that needs a sign-in, and a strict authorisation server for it.
//
// The authorisation server checks PKCE, the client, the redirect and the resource. It rotates refresh tokens,
// and fails the test if one is used twice.
package oauthtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// TokenPrefix starts every token.
const TokenPrefix = "dummy-token-"

// State is what a test can set and read, through Server.With.
type State struct {
	// Resource is the name that the MCP server gives itself. It starts as its URL.
	Resource string
	// Clients maps each client's ID to its secret. NoRegistration leaves only those that a test has put there.
	Clients        map[string]string
	NoRegistration bool
	// Deny makes the user decline, and Down makes the token endpoint fail.
	Deny, Down bool
	// NeededScope is a scope without which a token is forbidden.
	NeededScope string
	// Access and Refresh map each valid token to its scopes. Clear them to revoke the tokens.
	Access, Refresh map[string]string
	// Refreshes counts the refreshes, and Refused the MCP requests with a token that is not valid.
	Refreshes, Refused int
}

// Server is the two servers. The MCP server has one tool, whoami, which repeats the request's Authorization header.
type Server struct {
	// URL is the MCP endpoint.
	URL string

	t      *testing.T
	issuer string
	mu     sync.Mutex
	state  State
	// codes has the query of each authorisation, and spent the refresh tokens that were used.
	codes map[string]url.Values
	spent map[string]bool
}

// Start starts the servers, which end with the test.
func Start(t *testing.T) *Server {
	s := &Server{t: t, codes: map[string]url.Values{}, spent: map[string]bool{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /.well-known/oauth-authorization-server", s.locked(s.describe))
	routes.HandleFunc("POST /register", s.locked(s.register))
	routes.HandleFunc("GET /authorize", s.locked(s.authorize))
	routes.HandleFunc("POST /token", s.locked(s.issue))
	issuer, protected := httptest.NewServer(routes), httptest.NewServer(s.protected())
	t.Cleanup(issuer.Close)
	t.Cleanup(protected.Close)
	s.With(func(state *State) {
		s.issuer, s.URL = issuer.URL, protected.URL+"/tracker/mcp"
		*state = State{Resource: s.URL, Clients: map[string]string{}, Access: map[string]string{}, Refresh: map[string]string{}}
	})
	return s
}

// With calls use while no request is being served.
func (s *Server) With(use func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(&s.state)
}

// Approve does what a user does in a browser, and returns the address to which the browser is then sent.
func (s *Server) Approve(link string) string {
	client := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Get(link)
	if err != nil {
		s.t.Error(err)
		return ""
	}
	defer resp.Body.Close()
	return resp.Header.Get("Location")
}

func (s *Server) locked(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.With(func(*State) { h(w, r) }) }
}

func reply(w http.ResponseWriter, status int, value map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func (s *Server) protected() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "protected"}, nil)
	server.AddTool(&sdk.Tool{Name: "whoami", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "you sent " + req.Extra.Header.Get("Authorization")}}}, nil
	})
	serve := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metadata", s.locked(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]any{"resource": s.state.Resource, "authorization_servers": []string{s.issuer}, "scopes_supported": []string{"read"}})
	}))
	routes.HandleFunc("/tracker/mcp", func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			serve.ServeHTTP(w, r)
		}
	})
	serveSSE := sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)
	routes.HandleFunc("/tracker/mcp/sse", func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			serveSSE.ServeHTTP(w, r)
		}
	})
	return routes
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch scopes, valid := s.state.Access[token]; {
	case !valid:
		if token != "" {
			s.state.Refused++
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	case s.state.NeededScope != "" && !slices.Contains(strings.Fields(scopes), s.state.NeededScope):
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, s.state.NeededScope))
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	metadata := map[string]any{
		"issuer": s.issuer, "authorization_endpoint": s.issuer + "/authorize", "token_endpoint": s.issuer + "/token",
		"code_challenge_methods_supported": []string{"S256"}, "token_endpoint_auth_methods_supported": []string{"none", "client_secret_post"},
		"authorization_response_iss_parameter_supported": true,
	}
	if !s.state.NoRegistration {
		metadata["registration_endpoint"] = s.issuer + "/register"
	}
	reply(w, http.StatusOK, metadata)
}

func (s *Server) register(w http.ResponseWriter, _ *http.Request) {
	id := rand.Text()
	s.state.Clients[id] = ""
	reply(w, http.StatusCreated, map[string]any{"client_id": id, "token_endpoint_auth_method": "none"})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	_, known := s.state.Clients[query.Get("client_id")]
	if !known || query.Get("state") == "" || query.Get("code_challenge_method") != "S256" || query.Get("resource") != s.state.Resource {
		s.t.Errorf("a bad request for authorisation: %s", r.URL)
	}
	answer := url.Values{"state": {query.Get("state")}, "iss": {s.issuer}}
	if s.state.Deny {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		s.codes[answer.Get("code")] = query
	}
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (s *Server) issue(w http.ResponseWriter, r *http.Request) {
	if s.state.Down {
		http.Error(w, "cannot serve "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
		return
	}
	scopes, valid := s.redeem(r)
	secret, known := s.state.Clients[r.FormValue("client_id")]
	if !valid || !known || secret != r.FormValue("client_secret") || r.FormValue("resource") != s.state.Resource {
		reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	access, refresh := TokenPrefix+rand.Text(), TokenPrefix+rand.Text()
	s.state.Access[access], s.state.Refresh[refresh] = scopes, scopes
	reply(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 3600})
}

// redeem uses up a request's code or refresh token.
func (s *Server) redeem(r *http.Request) (scopes string, valid bool) {
	if r.FormValue("grant_type") == "refresh_token" {
		token := r.FormValue("refresh_token")
		if s.spent[token] {
			s.t.Error("a refresh token was used twice")
		}
		scopes, valid = s.state.Refresh[token]
		delete(s.state.Refresh, token)
		s.spent[token] = valid
		s.state.Refreshes++
		return scopes, valid
	}
	asked := s.codes[r.FormValue("code")]
	delete(s.codes, r.FormValue("code"))
	proven := asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	return asked.Get("scope"), proven && asked.Get("redirect_uri") == r.FormValue("redirect_uri")
}
