package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// loginTimeout is how long the user has to sign in.
const loginTimeout = 10 * time.Minute

// callback is the address on this machine to which the authorisation server sends the browser back.
type callback struct {
	url      string
	listener net.Listener
}

// listenForCallback takes any free port if port is 0.
func listenForCallback(port int) (*callback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	host := listener.Addr().String()
	if port != 0 {
		host = "localhost:" + strconv.Itoa(port) // A client that was registered for Claude Code has this address.
	}
	return &callback{url: "http://" + host + "/callback", listener: listener}, nil
}

func (c *callback) close() { _ = c.listener.Close() }

// await shows the link, and returns the answer that the browser brings or the user pastes. An answer with another
// state is not for this sign-in, and does not end it.
func (c *callback) await(ctx context.Context, link *url.URL, l Login) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	accept := func(query url.Values) bool {
		if query.Get("state") != link.Query().Get("state") || query.Get("code") == "" && query.Get("error") == "" {
			return false
		}
		select {
		case answers <- query:
		default:
		}
		return true
	}
	web := &http.Server{ReadHeaderTimeout: oauthTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path != "/callback" || !accept(r.URL.Query()) {
			http.Error(w, "This is not the sign-in that agent is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this tab. The terminal says whether you are signed in.")
	})}
	go func() { _ = web.Serve(c.listener) }()
	defer func() {
		// The page may still be on its way. A browser's spare connection is not waited for.
		limited, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_ = web.Shutdown(limited)
		_ = web.Close()
	}()

	l.Show(link.String())
	timeout := time.After(loginTimeout)
	for {
		select {
		case query := <-answers:
			if refusal := query.Get("error"); refusal != "" {
				return nil, fmt.Errorf("the sign-in was refused (%s)", strings.TrimSpace(refusal+" "+query.Get("error_description")))
			}
			return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
		case text := <-l.Pasted:
			if !accept(pastedQuery(text)) {
				l.Reject(errors.New("that is not this sign-in's answer: paste the whole address, which starts with " + c.url + "?"))
			}
		case <-timeout:
			return nil, fmt.Errorf("nobody signed in within %v", loginTimeout)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// pastedQuery returns the query of an address, which may have lost its scheme or gained quotes.
func pastedQuery(text string) url.Values {
	_, query, _ := strings.Cut(strings.Trim(text, " \t\r\n\"'<>"), "?")
	query, _, _ = strings.Cut(query, "#")
	values, _ := url.ParseQuery(query)
	return values
}
