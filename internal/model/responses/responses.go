// Package responses is the model behind a Responses API: OpenAI's own, and those
// of the servers that imitate it. The server stores nothing: each request holds
// the whole conversation, with its reasoning encrypted.
package responses

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/openai/openai-go/v3/option"
	sdk "github.com/openai/openai-go/v3/responses"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

type adapter struct {
	endpoint config.Endpoint
	stale    exchange.Stale
	// noSummaries is set once OpenAI has refused them, as it does to an
	// organisation that it has not verified.
	noSummaries atomic.Bool
}

// New returns the model at e.
func New(e config.Endpoint) model.Model { return &adapter{endpoint: e} }

func (a *adapter) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	return exchange.Negotiate(ctx, a.endpoint, req, onDelta, a.attempt)
}

func (a *adapter) attempt(ctx context.Context, req model.Request, terms *exchange.Terms, onDelta func(transcript.Delta)) (model.Reply, error) {
	return a.stale.Avoid(req, "encrypted content", func(req model.Request) (model.Reply, error) {
		return a.ask(ctx, req, terms, onDelta)
	})
}

func (a *adapter) ask(ctx context.Context, req model.Request, terms *exchange.Terms, onDelta func(transcript.Delta)) (model.Reply, error) {
	params, err := buildRequest(a.endpoint, req, terms)
	if err != nil {
		return model.Reply{}, err
	}
	if a.noSummaries.Load() {
		params.Reasoning.Summary = ""
	}
	send := func(ctx context.Context, client *http.Client) (res *http.Response, err error) {
		service := sdk.NewResponseService(exchange.OpenAIOptions(a.endpoint, client)...)
		err = service.NewStreaming(ctx, params, option.WithResponseInto(&res)).Err()
		return res, err
	}
	reply, err := exchange.Stream(ctx, a.endpoint, req, send, &assembly{}, onDelta)
	if exchange.Mentions(err, "reasoning summaries") && params.Reasoning.Summary != "" {
		a.noSummaries.Store(true)
		return a.ask(ctx, req, terms, onDelta)
	}
	return reply, err
}
