package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"agent/internal/config"
	"agent/internal/crash"
)

const (
	// oauthTimeout bounds a request to an authorisation server, and the wait for another process's refresh.
	oauthTimeout = 30 * time.Second
	// refreshMargin is how long before its end a token is refreshed, at most.
	refreshMargin = time.Minute
	// refreshGrace is how long a refresh in progress can delay the exit.
	refreshGrace = 3 * time.Second
)

var errGrantEnded = errors.New("the sign-in has ended")

// refreshError is a refresh's failure that may pass, such as an authorisation server that is down.
type refreshError struct{ error }

func (e *refreshError) Error() string { return "cannot renew the sign-in: " + e.error.Error() }

// grant is a sign-in as it is stored: the tokens, and all that refreshing them takes.
type grant struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token,omitempty"`
	// Expiry and RefreshAt are zero for a token that does not say when it ends.
	Expiry       time.Time        `json:"expiry,omitzero"`
	RefreshAt    time.Time        `json:"refresh_at,omitzero"`
	TokenURL     string           `json:"token_url"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style,omitempty"`
	Resource     string           `json:"resource"`
	Scopes       []string         `json:"scopes,omitempty"`
}

func (g grant) secrets() []string { return []string{g.AccessToken, g.RefreshToken, g.ClientSecret} }

func (g grant) isDue() bool {
	return g.RefreshToken != "" && !g.RefreshAt.IsZero() && time.Now().After(g.RefreshAt)
}

// with returns g with a token that was just issued.
func (g grant) with(token *oauth2.Token) grant {
	g.AccessToken, g.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, g.RefreshToken)
	g.Expiry, g.RefreshAt = token.Expiry, time.Time{}
	if !token.Expiry.IsZero() {
		g.RefreshAt = token.Expiry.Add(-min(refreshMargin, time.Until(token.Expiry)/4))
	}
	return g
}

func (g grant) save(stored *config.Secret) (config.Place, error) {
	text, err := json.Marshal(g)
	if err != nil {
		return config.Place{}, err
	}
	return stored.Write(string(text))
}

// lockGrant waits until no other process is changing a stored grant.
func lockGrant(ctx context.Context, stored *config.Secret) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(stored.LockFile()), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, oauthTimeout)
	defer cancel()
	lock := flock.New(stored.LockFile())
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s, which another process may hold: %w", stored.LockFile(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// refresh returns a grant to use in place of stale. A refresh token may work only once, so a refresh that has
// begun goes on when ctx ends, and stores its result.
func (s *signIn) refresh(ctx context.Context, stale grant) (grant, error) {
	select {
	case s.refreshing <- struct{}{}:
	case <-ctx.Done():
		return grant{}, context.Cause(ctx)
	}
	var fresh grant
	done := make(chan error, 1)
	go func() {
		defer crash.Guard()
		defer func() { <-s.refreshing }()
		detached, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer context.AfterFunc(s.ctx, func() { time.AfterFunc(refreshGrace, cancel) })()
		var err error
		fresh, err = s.refreshStored(detached, stale)
		done <- err
	}()
	select {
	case err := <-done:
		return fresh, err
	case <-ctx.Done():
		return grant{}, context.Cause(ctx)
	}
}

// awaitRefresh returns once no refresh is running.
func (s *signIn) awaitRefresh() {
	if s != nil {
		s.refreshing <- struct{}{}
		<-s.refreshing
	}
}

// refreshStored refreshes the stored grant, unless another request or process has replaced stale meanwhile.
func (s *signIn) refreshStored(ctx context.Context, stale grant) (grant, error) {
	unlock, err := lockGrant(ctx, s.stored)
	if err != nil {
		return grant{}, err
	}
	defer unlock()
	g, err := s.load()
	switch {
	case err != nil:
		return grant{}, err
	case g.AccessToken != "" && g.AccessToken != stale.AccessToken && !g.isDue():
		return g, nil
	case g.RefreshToken == "":
		return grant{}, errGrantEnded
	}
	// oauth2.Config's own refresh cannot send the resource. This type lets the grant's type be replaced.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, newOAuthClient()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		if status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout {
			return grant{}, errGrantEnded
		}
	}
	if err != nil {
		return grant{}, withoutBody(err)
	}
	g = g.with(token)
	s.remember(g)
	_, err = g.save(s.stored)
	return g, err
}

// withoutBody leaves the response's body out of a token endpoint's refusal, since it may repeat a secret.
func withoutBody(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("%s refused the request for a token (%.80s)", refusal.Response.Request.URL.Host, cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	}
	return err
}

// newOAuthClient returns a client for an authorisation server. A code or a token follows no redirect to another origin.
func newOAuthClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}, Timeout: oauthTimeout,
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			allowed := sameOrigin(req.URL, via[0].URL) || via[0].Method == http.MethodGet && req.URL.Scheme == "https"
			if !allowed || len(via) >= 10 {
				return fmt.Errorf("a redirect to %s://%s is refused", req.URL.Scheme, req.URL.Host)
			}
			return nil
		},
	}
}
