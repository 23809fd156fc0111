// Package gemini is the adapter for Google's streamGenerateContent API.
//
// It does not use Google's SDK, which brings in gRPC. That SDK's client also always reads the
// environment, logs over the screen, fails on a keep-alive comment, and passes a request through maps
// that reorder a schema and round its large numbers. A test checks the requests against the SDK's types.
package gemini

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// New returns the model at e. The base URL may end in the API's version or not.
func New(e config.Endpoint) model.Model { return &exchange.Adapter{Endpoint: e, Prepare: prepare} }

func prepare(e config.Endpoint, req model.Request, caps *exchange.Capabilities) (exchange.Send, exchange.Accumulator) {
	e.ID = strings.TrimPrefix(e.ID, "models/")
	return exchange.PostJSON(streamURL(e), http.Header{}, buildRequest(e, req, caps)), &accumulator{}
}

func streamURL(e config.Endpoint) string {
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
