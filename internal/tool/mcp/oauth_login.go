package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"agent/internal/config"
)

// Login is one sign-in to a server, with the user at hand.
type Login struct {
	Server config.MCPServer
	Stored *config.Secret
	// Scopes are asked for besides the usual ones and those of the last sign-in.
	Scopes []string
	// Show sends the user to the page on which they sign in.
	Show func(link string)
	// Pasted has the addresses that the user has copied from a browser which cannot reach this machine.
	// Reject is told why one of them is of no use.
	Pasted <-chan string
	Reject func(error)
}

// CheckLogin returns the reason, if there is one, why a server takes no sign-in.
func CheckLogin(c config.MCPServer) error {
	u, err := url.Parse(c.URL)
	switch {
	case c.Problem != "":
		return errors.New(c.Problem)
	case err != nil || c.URL == "":
		return errors.New("it is a command, and only a server with a url takes a sign-in")
	case !isSecure(u):
		return errors.New("a token would travel unencrypted; its url must start with https://")
	case u.User != nil:
		return errors.New("its url has a user's name, which is sent in place of a sign-in")
	}
	for name := range c.Headers {
		if strings.EqualFold(name, "Authorization") {
			return errors.New("it has an Authorization header, which is sent in place of a sign-in")
		}
	}
	return nil
}

func isSecure(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && (strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback())
}

// Run signs in, and stores the tokens. An earlier sign-in stays unless this one succeeds.
func (l Login) Run(ctx context.Context) (config.Place, error) {
	if err := CheckLogin(l.Server); err != nil {
		return config.Place{}, err
	}
	g, err := l.authorize(ctx)
	if ctx.Err() != nil {
		return config.Place{}, context.Cause(ctx)
	}
	if err != nil {
		srv := &server{MCPServer: l.Server}
		return config.Place{}, errors.New(newSecrets(srv).Line(hide([]string{l.Server.OAuth.ClientSecret}, withoutBody(err).Error())))
	}
	unlock, err := lockGrant(ctx, l.Stored)
	if err != nil {
		return config.Place{}, err
	}
	defer unlock()
	return g.save(l.Stored)
}

func (l Login) authorize(ctx context.Context) (g grant, err error) {
	found, err := discover(ctx, l.Server)
	if err != nil {
		return g, err
	}
	back, err := listenForCallback(l.Server.OAuth.CallbackPort)
	if err != nil {
		return g, err
	}
	defer back.close()

	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: back.url, Client: found.client(), ScopeFilter: l.chooseScopes, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			link, err := url.Parse(args.URL)
			if err != nil || !isSecure(link) { // The link is given to a program that opens anything.
				return nil, errors.New("the address of its sign-in page does not start with https://")
			}
			g.Resource = link.Query().Get("resource")
			return back.await(ctx, link, l)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g.TokenURL, g.AuthStyle, g.ClientID, g.ClientSecret, g.Scopes = c.Endpoint.TokenURL, c.Endpoint.AuthStyle, c.ClientID, c.ClientSecret, c.Scopes
			g = g.with(token)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	l.setClient(settings)
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return g, err
	}
	err = handler.Authorize(ctx, &http.Request{URL: found.resource}, &http.Response{StatusCode: http.StatusUnauthorized, Header: found.header, Body: http.NoBody})
	if err != nil && g.Resource == "" && strings.Contains(err.Error(), "regist") { // The SDK has no type for these errors.
		err = fmt.Errorf("it did not register a client, so register one yourself and set oauth.client_id (%w)", err)
	}
	return g, err
}

// setClient chooses the configured client, or else dynamic registration.
func (l Login) setClient(settings *auth.AuthorizationCodeHandlerConfig) {
	configured := l.Server.OAuth
	if configured.ClientID == "" {
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "agent", RedirectURIs: []string{settings.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: configured.ClientID}
	if configured.ClientSecret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: configured.ClientSecret}
	}
}

func (l Login) chooseScopes(suggested []string) []string {
	scopes := suggested
	if len(l.Server.OAuth.Scopes) > 0 {
		scopes = l.Server.OAuth.Scopes
	}
	if len(l.Scopes) > 0 {
		earlier, _ := readGrant(l.Stored) // A sign-in that cannot be read is about to be replaced.
		scopes = slices.Concat(scopes, earlier.Scopes, l.Scopes)
	}
	return slices.Compact(slices.Sorted(slices.Values(scopes)))
}

// Logout removes a stored sign-in, and reports whether there was one.
func Logout(ctx context.Context, stored *config.Secret) (bool, error) {
	if stored.Version() == "" {
		return false, nil
	}
	unlock, err := lockGrant(ctx, stored) // A refresh in progress would store the sign-in again.
	if err != nil {
		return false, err
	}
	defer unlock()
	return stored.Remove()
}
