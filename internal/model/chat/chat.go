// Package chat is the adapter for the Chat Completions API, which OpenRouter, Ollama, llama.cpp and
// many other servers offer.
//
// Every server extends the format in its own way, so requests and replies use the small types in
// wire.go and accumulator.go. A test checks the requests against the types of OpenAI's SDK. The product
// does not import that SDK's root package, whose initialisers keep the types of all OpenAI's
// services in the binary and in memory.
package chat

import (
	"net/http"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// New returns the model at e.
func New(e config.Endpoint) model.Model { return &exchange.Adapter{Endpoint: e, Prepare: prepare} }

func prepare(e config.Endpoint, req model.Request, caps *exchange.Capabilities) (exchange.Send, exchange.Accumulator) {
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"agent"}}
	return exchange.PostJSON(e.BaseURL+"/chat/completions", header, buildRequest(e, req, caps)), &accumulator{model: e.Name}
}
