package exchange

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/connect"
	"agent/internal/transcript"
)

// transport returns either an event stream, timed by the watchdog, or an error. A redirect is an error
// too, so the conversation is never sent to an address that the user did not configure.
type transport struct {
	endpoint config.Endpoint
	watchdog *watchdog
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r, err := attachFiles(r)
	if err != nil {
		return nil, err
	}
	res, err := connect.Transport{Endpoint: t.endpoint}.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	res.Body = &batchedBody{ReadCloser: watchedBody{res.Body, t.watchdog}}
	if res.StatusCode == http.StatusOK && t.endpoint.Cloud == config.Bedrock &&
		strings.HasPrefix(res.Header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
		return res, nil // The Messages adapter has its SDK turn these frames into events.
	}
	return requireStream(res)
}

// toModelError turns err into a *model.Error. It handles failed cloud sign-ins and servers that have gone
// away, leaves the rest to classify, and removes secrets from the message.
func toModelError(e config.Endpoint, req model.Request, err error) error {
	// If the address has worked before, the server is restarting or the network is down.
	if op, ok := dialError(err); ok && connect.HasAnswered(e) {
		return &model.Error{Fault: model.Transient, Message: transcript.Line(fmt.Sprintf("%s can no longer be reached (%s)", e.BaseURL, excerpt(e, op.Error())))}
	}
	if signIn, ok := errors.AsType[*connect.SignInError](err); ok {
		return &model.Error{Code: transcript.AuthError, Message: transcript.Line(excerpt(e, signIn.Error()) + "; " + signIn.Advice)}
	}
	redact := redactor(e)
	if serverErr, ok := errors.AsType[*serverError](err); ok {
		serverErr.message = redact.Replace(serverErr.message) // Do this first: shortening could cut a secret in two.
	}
	err = classify(e, req, err)
	if failed, ok := errors.AsType[*model.Error](err); ok {
		failed.Message = redact.Replace(failed.Message)
	}
	return err
}

// redactor returns a replacer that removes e's secrets from a server's message. Every value in the URL's
// query counts as a secret, except api-version and values short enough to be ordinary words.
func redactor(e config.Endpoint) *strings.Replacer {
	const shortest = 8
	secrets := slices.Clone(e.Secrets)
	for parameter := range strings.SplitSeq(e.Query, "&") {
		if name, value, _ := strings.Cut(parameter, "="); name != "api-version" {
			unescaped, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, unescaped)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, "[key]")
		}
	}
	return strings.NewReplacer(pairs...)
}
