// Package anthropic is the adapter for Anthropic's Messages API. It also reaches Claude on Bedrock and
// Vertex, and the servers that imitate the API.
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
)

// New returns the model at e. The base URL may end in /v1 or not.
func New(e config.Endpoint) model.Model {
	return &exchange.Adapter{Endpoint: e, Prepare: prepare, StaleReasoningError: "thinking` block"}
}

func prepare(e config.Endpoint, req model.Request, caps *exchange.Capabilities) (exchange.Send, exchange.Accumulator) {
	return sender(e, buildRequest(e, req, caps)), &accumulator{}
}

func sender(e config.Endpoint, params sdk.MessageNewParams) exchange.Send {
	base := strings.TrimSuffix(e.BaseURL, "/v1") + "/"
	var options []option.RequestOption
	switch {
	case e.Cloud == config.Bedrock && !strings.HasSuffix(base, "/anthropic/"): // Under /anthropic/, Bedrock takes ordinary requests.
		options = bedrockOptions(e)
	case e.Cloud == config.Vertex:
		options = vertexOptions(e)
	case base != "https://api.anthropic.com/":
		// Other servers know only the earlier version of the API. Our requests are valid in both.
		options = append(options, option.WithHeader("Anthropic-Version", "2023-06-01"))
	case params.Thinking.OfAdaptive != nil && regexp.MustCompile(bindingNames).MatchString(e.ID):
		// Ask Anthropic to drop stale thinking itself, which saves a rejected request. This is not done
		// through a proxy, which may lose the header that the field requires.
		options = append(options, option.WithHeader("Anthropic-Beta", "thinking-binding-controls-2026-08-01"),
			option.WithJSONSet("thinking.block_binding.prefix_mismatch_behavior", "drop_block"))
	}
	options = append(options, option.WithBaseURL(base), option.WithMaxRetries(0))
	return func(ctx context.Context, client *http.Client) (res *http.Response, err error) {
		// Unlike the SDK's full client, a single service does not look for a key, a token or a profile.
		service := sdk.NewMessageService(options...)
		err = service.NewStreaming(ctx, params, option.WithHTTPClient(client), option.WithResponseInto(&res)).Err()
		return res, err
	}
}
