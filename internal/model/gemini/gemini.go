// Package gemini is the model behind Google's streamGenerateContent.
//
// It does not use Google's SDK, which brings in gRPC. That SDK's client also always
// reads the environment, logs over the screen, fails on a keep-alive comment, and passes
// a request through maps that reorder a schema and round its large numbers. A test
// holds the requests to the SDK's types.
package gemini

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

type adapter struct{ endpoint config.Endpoint }

// New returns the model at e. The base URL may end in the API's version or not.
func New(e config.Endpoint) model.Model { return adapter{e} }

func (a adapter) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	return exchange.Negotiate(ctx, a.endpoint, req, onDelta, a.attempt)
}

func (a adapter) attempt(ctx context.Context, req model.Request, terms *exchange.Terms, onDelta func(transcript.Delta)) (model.Reply, error) {
	e := a.endpoint
	e.ID = strings.TrimPrefix(e.ID, "models/")
	params, err := buildRequest(e, req, terms)
	if err != nil {
		return model.Reply{}, err
	}
	body, err := json.Marshal(params)
	if err != nil {
		return model.Reply{}, &model.Error{Message: "cannot write the request: " + err.Error()}
	}
	send := func(ctx context.Context, client *http.Client) (*http.Response, error) {
		r, err := http.NewRequestWithContext(ctx, http.MethodPost, address(e), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		r.Header.Set("Content-Type", "application/json")
		return client.Do(r)
	}
	return exchange.Stream(ctx, e, req, send, &assembly{}, onDelta)
}

func address(e config.Endpoint) string {
	base := e.BaseURL
	versioned := slices.Contains([]string{"v1", "v1beta", "v1beta1", "v1alpha"}, path.Base(base))
	switch {
	case e.Cloud == config.Vertex && (versioned || strings.Contains(base, "/projects/")):
		base += "/publishers/google"
	case e.Cloud == config.Vertex:
		base += "/v1beta1/publishers/google"
	case !versioned:
		base += "/v1beta"
	}
	return base + "/models/" + url.PathEscape(e.ID) + ":streamGenerateContent?alt=sse"
}
