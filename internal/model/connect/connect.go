// Package connect sends HTTP requests to a model's server. It adds what the config says that every request
// needs: the URL's query, the user's headers, and one credential, which is a key or a cloud's sign-in.
//
// Adapters add no credential themselves. Adding it here, as the last step, lets a signature cover the
// request exactly as it is sent, and keeps a secret query out of the URLs in error messages.
package connect

import (
	"net/http"
	"strings"
	"sync"

	"agent/internal/config"
)

// Transport adds one endpoint's credentials to each request. It must therefore not be given a
// request for any other address, and a client that uses it must not follow redirects.
// A request must have a GetBody, because a signature or a second attempt reads the body again.
type Transport struct{ Endpoint config.Endpoint }

// RoundTrip implements http.RoundTripper. A failed sign-in is a *SignInError.
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	e := t.Endpoint
	r = r.Clone(r.Context())
	r.Header.Del("Authorization")
	for name := range r.Header {
		// The SDKs use these headers to describe the user's machine.
		if strings.HasPrefix(name, "X-Stainless-") {
			delete(r.Header, name)
		}
	}
	r.URL.RawQuery = joinQueries(r.URL.RawQuery, e.Query)
	for name, value := range e.Headers {
		setHeader(r, name, value)
	}
	var err error
	switch {
	case e.Cloud == config.Vertex:
		err = authorizeAtVertex(r, e)
	case e.Key != "":
		return sendWithKey(r, e)
	case e.Cloud == config.Bedrock && e.Headers["Authorization"] == "":
		err = signForBedrock(r, e)
	}
	if err != nil {
		return nil, err
	}
	return send(r, e)
}

// joinQueries adds the configured parameters to the request's own, and leaves out
// any that the request already has.
func joinQueries(own, configured string) string {
	for parameter := range strings.SplitSeq(configured, "&") {
		if parameter != "" && !strings.Contains("&"+own+"&", "&"+parameter+"&") {
			own = strings.TrimPrefix(own+"&"+parameter, "&")
		}
	}
	return own
}

func setHeader(r *http.Request, name, value string) {
	switch own := r.Header.Get(name); {
	case name == "Host":
		r.Host = value
	case name == "Anthropic-Beta" && own != "": // The body needs the adapter's betas, so keep them too.
		r.Header.Set(name, own+","+value)
	default:
		r.Header.Set(name, value)
	}
}

// answered holds the base URL of each server that has answered in this process.
var answered sync.Map

// HasAnswered reports whether e's server has sent this process any response.
func HasAnswered(e config.Endpoint) bool {
	_, ok := answered.Load(e.BaseURL)
	return ok
}

func send(r *http.Request, e config.Endpoint) (*http.Response, error) {
	res, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		answered.Store(e.BaseURL, true)
	}
	return res, err
}

// SignInError is a failure to get a cloud's credentials.
type SignInError struct {
	// Cloud is the cloud's display name, and Advice tells the user what to do.
	Cloud, Advice string
	Err           error
}

func (e *SignInError) Error() string { return "cannot sign in to " + e.Cloud + ": " + e.Err.Error() }
func (e *SignInError) Unwrap() error { return e.Err }
