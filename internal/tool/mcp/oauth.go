package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"agent/internal/config"
	"agent/internal/redact"
)

// signInPollInterval is how often a server that needs a sign-in looks for one.
const signInPollInterval = 500 * time.Millisecond

// signIn supplies one server's requests with the token that Login has stored. It never starts a sign-in itself.
// Each request reads the stored grant anew, since another process may have refreshed, replaced or removed it.
type signIn struct {
	name   string
	stored *config.Secret
	// ctx ends when the servers are closed.
	ctx     context.Context
	conceal func([]string)
	// refreshing is full while a refresh runs.
	refreshing chan struct{}

	mu sync.Mutex
	// seen has the secrets of every grant that was read.
	seen []string
}

// newSignIn returns nil for a server that takes no sign-in.
func newSignIn(ctx context.Context, c config.MCPServer, o Options) *signIn {
	if o.SignIn == nil || CheckLogin(c) != nil {
		return nil
	}
	return &signIn{name: c.Name, stored: o.SignIn(c), ctx: ctx, conceal: o.Conceal, refreshing: make(chan struct{}, 1)}
}

// signInError says that the user has to sign in.
type signInError struct {
	message string
	// version is that of the stored grant which did not work.
	version string
}

func (e *signInError) Error() string { return e.message }

func (s *signIn) command() string { return "agent mcp login " + s.name }

func (s *signIn) needed(version, reason string) error {
	return &signInError{fmt.Sprintf("%s: run `%s`", reason, s.command()), version}
}

// send makes a request with the stored token, if there is one. If the server refuses the token, send refreshes
// it and repeats the request, which is safe since the server has not acted on it.
func (s *signIn) send(req *http.Request, base http.RoundTripper) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() // Each attempt sends a copy.
	}
	version := s.stored.Version()
	g, err := s.load()
	if err != nil {
		return nil, s.needed(version, err.Error())
	}
	if g.isDue() && req.Method != http.MethodDelete { // That request ends the session, and must be quick.
		fresh, err := s.refresh(req.Context(), g)
		switch {
		case err == nil:
			g, version = fresh, s.stored.Version()
		case time.Now().After(g.Expiry):
			return nil, s.explainRefresh(version, err)
		}
	}
	resp, err := sendWithToken(req, base, g.AccessToken)
	if err == nil && resp.StatusCode == http.StatusUnauthorized && g.AccessToken != "" && req.Method != http.MethodDelete {
		resp.Body.Close()
		g, err = s.refresh(req.Context(), g)
		if err != nil {
			return nil, s.explainRefresh(version, err)
		}
		version = s.stored.Version()
		resp, err = sendWithToken(req, base, g.AccessToken)
	}
	if err != nil || req.Method != http.MethodPost {
		return resp, err
	}
	if err := s.refusal(resp, g, version); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func sendWithToken(req *http.Request, base http.RoundTripper, token string) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if req.GetBody != nil {
		req.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return base.RoundTrip(req)
}

// refusal returns an error if a sign-in could change the server's answer.
func (s *signIn) refusal(resp *http.Response, g grant, version string) error {
	switch {
	case resp.StatusCode == http.StatusUnauthorized && g.AccessToken != "":
		return s.needed(version, "it refuses the sign-in")
	case resp.StatusCode == http.StatusUnauthorized:
		return &signInError{fmt.Sprintf("it needs a sign-in (401 Unauthorized): run `%s`, or check the token in its headers", s.command()), version}
	case resp.StatusCode == http.StatusForbidden && challenge(resp, "error") == "insufficient_scope":
		command, scopes := s.command(), strings.Join(strings.Fields(challenge(resp, "scope")), ",")
		// The user will paste the command into a shell.
		plain := !strings.ContainsFunc(scopes, func(r rune) bool { return !strings.ContainsRune(":/.,", r) && sanitizeName(string(r)) != string(r) })
		if scopes != "" && plain {
			command += " --scopes=" + scopes
		}
		return &signInError{fmt.Sprintf("it needs a sign-in with more permissions: run `%s`", command), version}
	}
	return nil
}

// challenge returns a parameter of a response's WWW-Authenticate header, or "".
func challenge(resp *http.Response, name string) string {
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if c.Params[name] != "" {
			return c.Params[name]
		}
	}
	return ""
}

func (s *signIn) explainRefresh(version string, err error) error {
	if errors.Is(err, errGrantEnded) {
		return s.needed(version, err.Error())
	}
	return &refreshError{err}
}

// load reads the stored grant, which is zero if there is none, and keeps its secrets out of all output.
func (s *signIn) load() (grant, error) {
	g, err := readGrant(s.stored)
	s.remember(g)
	return g, err
}

func readGrant(stored *config.Secret) (g grant, err error) {
	text, place, err := stored.Read()
	if err == nil && text != "" && json.Unmarshal([]byte(text), &g) != nil {
		err = errors.New("it is damaged")
	}
	if err != nil {
		return grant{}, fmt.Errorf("cannot read the sign-in in %s, since %w", place, err)
	}
	return g, nil
}

func (s *signIn) remember(g grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unseen := slices.DeleteFunc(g.secrets(), func(secret string) bool { return secret == "" || slices.Contains(s.seen, secret) })
	s.seen = append(s.seen, unseen...)
	if len(unseen) > 0 && s.conceal != nil {
		s.conceal(unseen)
	}
}

func (s *signIn) hideTokens(text string) string {
	s.mu.Lock()
	seen := slices.Clone(s.seen)
	s.mu.Unlock()
	if len(seen) == 0 {
		return text
	}
	return hide(seen, text)
}

func hide(secrets []string, text string) string {
	return redact.Replacer(secrets, 6, "[hidden]").Replace(text)
}

// hasSignedIn reports whether the user has signed in since the server failed to start for want of that.
// The caller holds the owner's mu.
func (srv *server) hasSignedIn() bool {
	return srv.serverView.needsSignIn != nil && srv.serverView.needsSignIn.version != srv.signIn.stored.Version()
}

// restartSignedIn restarts the servers that the user has just signed in to.
func (s *Servers) restartSignedIn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, srv := range s.servers {
		if s.ctx.Err() == nil && srv.hasSignedIn() {
			srv.stop()
			s.launch(srv)
			s.notifyChange()
		}
	}
}

// awaitSignIn returns when ctx is done, as it is once the user has signed in and the server is restarted.
func (srv *server) awaitSignIn(ctx context.Context) {
	for {
		select {
		case <-time.After(signInPollInterval):
			srv.owner.restartSignedIn()
		case <-ctx.Done():
			return
		}
	}
}
