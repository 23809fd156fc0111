package mcp

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/tool/mcp/oauthtest"
)

// account is a user with a data folder, and a server that needs a sign-in.
type account struct {
	*oauthtest.Server
	t      *testing.T
	home   string
	server config.MCPServer
}

func newAccount(t *testing.T) *account {
	t.Parallel()
	remote := oauthtest.Start(t)
	return &account{remote, t, t.TempDir(), config.MCPServer{Name: "s", URL: remote.URL, Wait: patience, Timeout: patience}}
}

// config loads the config anew, as another process would.
func (a *account) config() *config.Config {
	c, err := config.Load(func(name string) string { return map[string]string{"AGENT_HOME": a.home}[name] }, "")
	if err != nil {
		a.t.Fatal(err)
	}
	return c
}

func (a *account) stored() *config.Secret { return a.config().SignIn(a.server) }

func (a *account) start() client {
	s := Start([]config.MCPServer{a.server}, Options{SignIn: a.config().SignIn})
	a.t.Cleanup(s.Close)
	return client{s, a.t, tool.Env{OutputDir: a.t.TempDir()}}
}

func (a *account) visit(address string) (status int) {
	resp, err := newOAuthClient().Get(address)
	if err != nil {
		a.t.Fatal(err)
	}
	resp.Body.Close()
	return resp.StatusCode
}

func (a *account) tryLogin(scopes ...string) error {
	_, err := Login{Server: a.server, Stored: a.stored(), Scopes: scopes, Show: func(link string) { a.visit(a.Approve(link)) }}.Run(a.t.Context())
	return err
}

func (a *account) login(scopes ...string) {
	a.t.Helper()
	if err := a.tryLogin(scopes...); err != nil {
		a.t.Fatal(err)
	}
}

func (a *account) counts(refreshes, refused int) {
	a.t.Helper()
	a.With(func(s *oauthtest.State) {
		if s.Refreshes != refreshes || refused >= 0 && s.Refused != refused {
			a.t.Errorf("%d refreshes and %d refused tokens, want %d and %d", s.Refreshes, s.Refused, refreshes, refused)
		}
	})
}

// age makes the stored token due for a refresh, with the given time left to it.
func (a *account) age(left time.Duration) {
	g, _ := readGrant(a.stored())
	g.RefreshAt, g.Expiry = time.Now().Add(-time.Hour), time.Now().Add(left)
	if _, err := g.save(a.stored()); err != nil {
		a.t.Fatal(err)
	}
}

// failure returns the error of a call to whoami.
func (c client) failure() error {
	_, err := c.prepare("whoami", "").Run(c.t.Context())
	return err
}

func TestARunningServerPicksUpASignInAndASignOut(t *testing.T) {
	a := newAccount(t)
	c := a.start()
	contains(t, c.reaches(session.ServerFailed).Problem, "run `agent mcp login s`")
	a.login()
	c.reaches(session.ServerReady)
	contains(t, c.call("whoami", ""), "you sent Bearer [hidden]")

	if existed, err := Logout(t.Context(), a.stored()); !existed || err != nil {
		t.Fatal(existed, err)
	}
	contains(t, c.failure(), "run `agent mcp login s`")
	a.login()
	contains(t, c.call("whoami", ""), "you sent Bearer [hidden]")
}

func TestTheRunAfterASignInHasTheTools(t *testing.T) {
	a := newAccount(t)
	c := a.start()
	c.reaches(session.ServerFailed)
	a.login()
	contains(t, c.call("whoami", ""), "you sent")
}

func TestTheAdviceNamesAServerWhoseNameIsInItsURL(t *testing.T) {
	a := newAccount(t)
	a.server.Name = "tracker"
	contains(t, a.start().reaches(session.ServerFailed).Problem, "`agent mcp login tracker`")
}

func TestProcessesShareOneRefresh(t *testing.T) {
	a := newAccount(t)
	a.login()
	var actions []*tool.Action
	for range 4 {
		c := a.start()
		actions = append(actions, c.prepare("whoami", ""), c.prepare("whoami", ""))
	}
	for round := 1; round <= 3; round++ {
		a.With(func(s *oauthtest.State) { clear(s.Access) })
		var calls sync.WaitGroup
		for _, action := range actions {
			calls.Go(func() {
				if _, err := action.Run(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		a.counts(round, -1)
	}
}

func TestATokenIsRefreshedBeforeItIsRefused(t *testing.T) {
	a := newAccount(t)
	a.login()
	a.age(-time.Minute)
	a.With(func(s *oauthtest.State) { clear(s.Access) })
	contains(t, a.start().call("whoami", ""), "you sent")
	a.counts(1, 0)
}

func TestARefreshThatFails(t *testing.T) {
	a := newAccount(t)
	a.login()
	c := a.start()
	c.reaches(session.ServerReady)
	a.With(func(s *oauthtest.State) { s.Down = true })
	a.age(time.Hour)
	contains(t, c.call("whoami", ""), "you sent") // The old token is still good.
	a.age(-time.Minute)
	contains(t, c.failure(), "cannot renew the sign-in", "503 Service Unavailable")

	a.With(func(s *oauthtest.State) { s.Down = false })
	contains(t, c.call("whoami", ""), "you sent")

	a.With(func(s *oauthtest.State) { clear(s.Access); clear(s.Refresh) })
	contains(t, c.failure(), "the sign-in has ended: run `agent mcp login s`")
}

func TestATokenGoesOnlyToItsServer(t *testing.T) {
	a := newAccount(t)
	a.login()
	other := oauthtest.Start(t)
	a.server.URL = other.URL
	contains(t, a.start().reaches(session.ServerFailed).Problem, "needs a sign-in")
	other.With(func(s *oauthtest.State) {
		if s.Refused > 0 {
			t.Error("the other server got a token")
		}
		s.Resource = a.URL
	})
	contains(t, a.tryLogin(), "meant for another server")
}

func TestAServerMayNameAParentOfItsURL(t *testing.T) {
	a := newAccount(t)
	a.With(func(s *oauthtest.State) { s.Resource = strings.TrimSuffix(a.URL, "tracker/mcp") })
	a.server.URL += "?key=dummy-query"
	a.login()
	a.age(-time.Minute)
	contains(t, a.start().call("whoami", ""), "you sent")
}

func TestMoreScopesAreAskedFor(t *testing.T) {
	a := newAccount(t)
	a.login("issues:read")
	c := a.start()
	c.reaches(session.ServerReady)
	a.With(func(s *oauthtest.State) { s.NeededScope = "$(write)" })
	contains(t, c.failure(), "run `agent mcp login s`")
	a.With(func(s *oauthtest.State) { s.NeededScope = "issues:write" })
	contains(t, c.failure(), "run `agent mcp login s --scopes=issues:write`")
	a.login("issues:write")
	contains(t, c.call("whoami", ""), "you sent")
	g, _ := readGrant(a.stored())
	contains(t, g.Scopes, "issues:read", "issues:write")
}

func TestAConfiguredClient(t *testing.T) {
	a := newAccount(t)
	a.With(func(s *oauthtest.State) { s.NoRegistration, s.Clients["mine"] = true, "dummy-secret" })
	contains(t, a.tryLogin(), "set oauth.client_id")
	a.server.OAuth = config.OAuth{ClientID: "mine", ClientSecret: "dummy-wrong"}
	contains(t, a.tryLogin(), "refused the request for a token (invalid_grant)")
	a.server.OAuth.ClientSecret = "dummy-secret"
	a.login()
	a.age(-time.Minute)
	contains(t, a.start().call("whoami", ""), "you sent")
}

func TestAnAnswerWithAnotherStateDoesNotEndTheSignIn(t *testing.T) {
	a := newAccount(t)
	pasted, rejected := make(chan string, 2), 0
	_, err := Login{Server: a.server, Stored: a.stored(), Pasted: pasted, Reject: func(error) { rejected++ }, Show: func(link string) {
		address := a.Approve(link)
		wrong := strings.Replace(address, "state=", "state=x", 1)
		if status := a.visit(wrong); status != http.StatusBadRequest {
			t.Errorf("the status is %d", status)
		}
		pasted <- wrong
		pasted <- ` "` + strings.TrimPrefix(address, "http://") + "#\"\r"
	}}.Run(t.Context())
	if err != nil || rejected != 1 {
		t.Errorf("%d were rejected, and the error is %v", rejected, err)
	}
}

func TestASignInThatFailsKeepsTheLast(t *testing.T) {
	a := newAccount(t)
	a.login()
	a.With(func(s *oauthtest.State) { s.Deny = true })
	contains(t, a.tryLogin(), "refused (access_denied)")
	contains(t, a.start().call("whoami", ""), "you sent")
}

func TestADamagedSignInIsReplaced(t *testing.T) {
	a := newAccount(t)
	if _, err := a.stored().Write(`{"access_`); err != nil {
		t.Fatal(err)
	}
	c := a.start()
	contains(t, c.reaches(session.ServerFailed).Problem, "damaged", "agent mcp login s")
	a.login()
	c.reaches(session.ServerReady)
}

func TestServersThatTakeNoSignIn(t *testing.T) {
	a := newAccount(t)
	a.server.URL = listen(t, handler(t, newServer())).URL
	contains(t, a.tryLogin(), "does not ask for a sign-in")
	contains(t, CheckLogin(config.MCPServer{URL: "http://mcp.invalid/mcp"}), "https://")
	contains(t, CheckLogin(config.MCPServer{URL: a.URL, Headers: map[string]string{"authorization": "x"}}), "Authorization header")
	contains(t, CheckLogin(config.MCPServer{Command: []string{"x"}}), "is a command")
}
