// Package responses is the adapter for OpenAI's Responses API, and for the servers that imitate it.
// It asks the server to store nothing, so each request holds the whole conversation, including the
// encrypted reasoning.
package responses

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3/option"
	sdk "github.com/openai/openai-go/v3/responses"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// New returns the model at e.
func New(e config.Endpoint) model.Model {
	return &exchange.Adapter{Endpoint: e, Prepare: prepare, StaleReasoningError: "encrypted content"}
}

func prepare(e config.Endpoint, req model.Request, caps *exchange.Capabilities) (exchange.Send, exchange.Accumulator) {
	params := buildRequest(e, req, caps)
	send := func(ctx context.Context, client *http.Client) (res *http.Response, err error) {
		// Unlike the SDK's full client, a single service reads no OPENAI_* variable.
		service := sdk.NewResponseService(option.WithBaseURL(e.BaseURL+"/"), option.WithMaxRetries(0), option.WithHTTPClient(client))
		err = service.NewStreaming(ctx, params, option.WithResponseInto(&res)).Err()
		return res, err
	}
	return send, &accumulator{arguments: map[string][]byte{}}
}
