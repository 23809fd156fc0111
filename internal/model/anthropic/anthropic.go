// Package anthropic is the model behind a Messages API: Anthropic's own, and
// those of the servers that imitate it.
package anthropic

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

type adapter struct {
	endpoint config.Endpoint
	stale    exchange.Stale
}

// New returns the model at e. The base URL may end in /v1 or not.
func New(e config.Endpoint) model.Model { return &adapter{endpoint: e} }

func (a *adapter) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	return exchange.Negotiate(ctx, a.endpoint, req, onDelta, a.attempt)
}

func (a *adapter) attempt(ctx context.Context, req model.Request, terms *exchange.Terms, onDelta func(transcript.Delta)) (model.Reply, error) {
	return a.stale.Avoid(req, "thinking` block", func(req model.Request) (model.Reply, error) {
		params, err := buildRequest(a.endpoint, req, terms)
		if err != nil {
			return model.Reply{}, err
		}
		return exchange.Stream(ctx, a.endpoint, req, sender(a.endpoint, params), &assembly{}, onDelta)
	})
}

func sender(e config.Endpoint, params sdk.MessageNewParams) exchange.Send {
	base := strings.TrimSuffix(e.BaseURL, "/v1") + "/"
	var options []option.RequestOption
	switch {
	case e.Cloud == config.Bedrock && !strings.HasSuffix(base, "/anthropic/"): // Under that path Bedrock takes plain Messages.
		options = bedrockOptions(e)
	case e.Cloud == config.Vertex:
		options = vertexOptions(e)
	case base != "https://api.anthropic.com/":
		// Other servers know the earlier version. Our requests are the same in both.
		options = append(options, option.WithHeader("Anthropic-Version", "2023-06-01"))
	case params.Thinking.OfAdaptive != nil && regexp.MustCompile(bindingNames).MatchString(e.ID):
		// The server drops stale thinking itself, which saves a refusal. A proxy
		// may lose the header, and the field is then refused.
		options = append(options, option.WithHeader("Anthropic-Beta", "thinking-binding-controls-2026-08-01"),
			option.WithJSONSet("thinking.block_binding.prefix_mismatch_behavior", "drop_block"))
	}
	options = append(options, option.WithBaseURL(base), option.WithMaxRetries(0))
	return func(ctx context.Context, client *http.Client) (res *http.Response, err error) {
		// Unlike the whole client, a lone service looks for no key, token or profile.
		service := sdk.NewMessageService(options...)
		err = service.NewStreaming(ctx, params, option.WithHTTPClient(client), option.WithResponseInto(&res)).Err()
		return res, err
	}
}
