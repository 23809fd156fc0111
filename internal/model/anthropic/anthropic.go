// Package anthropic is the model behind a Messages API: Anthropic's own, and
// those of the servers that imitate it.
package anthropic

import (
	"context"
	"net/http"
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
	params, err := buildRequest(a.endpoint, a.stale.Without(req))
	if err != nil {
		return model.Reply{}, err
	}
	send := func(ctx context.Context, client *http.Client) (res *http.Response, err error) {
		// Unlike the whole client, a lone service looks for no key, token or profile.
		service := sdk.NewMessageService(options(a.endpoint, client)...)
		err = service.NewStreaming(ctx, params, option.WithResponseInto(&res)).Err()
		return res, err
	}
	reply, err := exchange.Stream(ctx, a.endpoint, req, send, &assembly{}, onDelta)
	if exchange.Mentions(err, "thinking` block") && a.stale.Add(req) {
		return a.Stream(ctx, req, onDelta)
	}
	return reply, err
}

func options(e config.Endpoint, client *http.Client) []option.RequestOption {
	base := strings.TrimSuffix(e.BaseURL, "/v1") + "/"
	options := []option.RequestOption{option.WithBaseURL(base), option.WithMaxRetries(0), option.WithHTTPClient(client)}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	if base != "https://api.anthropic.com/" {
		// Other servers know the earlier version, and some only its header for the
		// key. Our requests are the same in both.
		options = append(options, option.WithHeader("Anthropic-Version", "2023-06-01"))
		if e.Key != "" {
			options = append(options, option.WithHeader("X-Api-Key", e.Key))
		}
	}
	return options
}
