// Package chat is the model behind a Chat Completions API: OpenRouter, Ollama,
// llama.cpp and the many servers that imitate OpenAI's.
//
// Requests are built with the SDK's types, which keeps them valid. Replies are
// decoded with small lenient types instead, since every server bends the format
// in its own way.
package chat

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// usageGrace is how long the usage may trail the finish reason. It spares a
// finished reply the whole timeout when a server leaves its stream open.
const usageGrace = 3 * time.Second

type adapter struct {
	endpoint config.Endpoint
	service  openai.ChatCompletionService
}

// New returns the model at e.
func New(e config.Endpoint) model.Model {
	// Unlike openai.NewClient, a lone service reads no OPENAI_* variable, and
	// leaves the other services out of the binary.
	options := []option.RequestOption{
		option.WithBaseURL(e.BaseURL + "/"),
		option.WithMaxRetries(0),
		// A redirect would take the conversation somewhere that nobody configured.
		option.WithHTTPClient(&http.Client{
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}),
		option.WithMiddleware(withoutTelemetry),
	}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	return &adapter{endpoint: e, service: openai.NewChatCompletionService(options...)}
}

// withoutTelemetry drops the headers in which the SDK describes the machine.
func withoutTelemetry(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Stainless-") {
			delete(r.Header, name)
		}
	}
	return next(r)
}

func (a *adapter) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	params, err := buildRequest(a.endpoint, req)
	if err != nil {
		return model.Reply{}, &model.Error{Message: err.Error()}
	}
	watched, dog := watch(ctx, a.endpoint.StreamTimeout)
	defer dog.release()

	reply, err := a.exchange(watched, dog, params, onDelta)
	switch {
	case ctx.Err() != nil:
		return model.Reply{}, ctx.Err()
	case err == nil:
		return reply, nil
	case errors.Is(context.Cause(watched), errSilent):
		err = errSilent
	}
	return model.Reply{}, explain(a.endpoint, req, err)
}

func (a *adapter) exchange(ctx context.Context, dog *watchdog, params openai.ChatCompletionNewParams, onDelta func(transcript.Delta)) (model.Reply, error) {
	var res *http.Response
	stream := a.service.NewStreaming(ctx, params, option.WithResponseInto(&res), option.WithMiddleware(dog.guard, requireStream))
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return model.Reply{}, err
	}

	var reply assembly
	events := ssestream.NewDecoder(res)
	for events.Next() {
		data := events.Event().Data
		if isDone(data) {
			break
		}
		delta, err := reply.add(data)
		if err != nil {
			return model.Reply{}, err
		}
		if delta != (transcript.Delta{}) {
			onDelta(delta)
		}
		if reply.finishReason != "" {
			dog.tighten(usageGrace)
		}
	}
	// A broken connection matters only before the finish reason, which finish checks.
	return reply.finish(a.endpoint.Name)
}
