package exchange

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/connect"
	"agent/internal/transcript"
)

// transport answers with a watched event stream or with an error. So its client
// follows no redirect, which would take the conversation somewhere that nobody
// configured.
type transport struct {
	endpoint config.Endpoint
	dog      *watchdog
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
	res.Body = &gatheredBody{ReadCloser: watchedBody{res.Body, t.dog}}
	if res.StatusCode == http.StatusOK && t.endpoint.Cloud == config.Bedrock &&
		strings.HasPrefix(res.Header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
		return res, nil // The Messages adapter has its SDK turn these frames into events.
	}
	return requireStream(res)
}

// failure is explain with what the connection adds: a cloud's sign-in, the secrets in
// the headers and the query, and whether the server was there before.
func failure(e config.Endpoint, req model.Request, err error) error {
	// An address that has worked is not wrong: the server is restarting, or the network is down.
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") && connect.HasAnswered(e) {
		return &model.Error{Fault: model.Transient, Message: transcript.Line(fmt.Sprintf("%s can no longer be reached (%s)", e.BaseURL, quote(e, op.Error())))}
	}
	if signIn, ok := errors.AsType[*connect.SignInError](err); ok {
		return &model.Error{Code: transcript.AuthError, Message: transcript.Line(quote(e, signIn.Error()) + "; " + signIn.Advice)}
	}
	conceal := concealer(e)
	if refused, ok := errors.AsType[*refusal](err); ok {
		refused.message = conceal.Replace(refused.message) // This comes before the message is cut short.
	}
	err = explain(e, req, err)
	if failed, ok := errors.AsType[*model.Error](err); ok {
		failed.Message = conceal.Replace(failed.Message)
	}
	return err
}

// concealer removes e's secrets from a server's words. Any value in the query may be
// one, unless it is the API's version or too short to tell from a word.
func concealer(e config.Endpoint) *strings.Replacer {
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
