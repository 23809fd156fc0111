// Package chat is the model behind a Chat Completions API: OpenRouter, Ollama,
// llama.cpp and the many servers that imitate OpenAI's.
//
// Requests are built with the SDK's types, which keeps them valid. Replies are
// decoded with small lenient types instead, since every server bends the format
// in its own way.
package chat

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

type adapter struct{ endpoint config.Endpoint }

// New returns the model at e.
func New(e config.Endpoint) model.Model { return adapter{e} }

func (a adapter) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	return exchange.Negotiate(ctx, a.endpoint, req, onDelta, a.attempt)
}

func (a adapter) attempt(ctx context.Context, req model.Request, terms *exchange.Terms, onDelta func(transcript.Delta)) (model.Reply, error) {
	params, err := buildRequest(a.endpoint, req, terms)
	if err != nil {
		return model.Reply{}, err
	}
	send := func(ctx context.Context, client *http.Client) (res *http.Response, err error) {
		service := openai.NewChatCompletionService(exchange.OpenAIOptions(a.endpoint, client)...)
		err = service.NewStreaming(ctx, params, option.WithResponseInto(&res)).Err()
		return res, err
	}
	return exchange.Stream(ctx, a.endpoint, req, send, &assembly{model: a.endpoint.Name}, onDelta)
}
