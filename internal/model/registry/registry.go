// Package registry opens the model at an endpoint, with the adapter for the endpoint's API.
//
// To add an API, write a package like internal/model/gemini, add a row to config.APIs, and list the
// package in adapters below. To add a provider that speaks an existing API, add a row to the built-in
// providers in internal/config/provider.go.
package registry

import (
	"cmp"
	"context"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/anthropic"
	"agent/internal/model/chat"
	"agent/internal/model/gemini"
	"agent/internal/model/probe"
	"agent/internal/model/responses"
)

// adapters has an entry for each of config.APIs.
var adapters = map[string]func(config.Endpoint) model.Model{
	config.ChatAPI:      chat.New,
	config.MessagesAPI:  anthropic.New,
	config.ResponsesAPI: responses.New,
	config.GeminiAPI:    gemini.New,
}

// New returns the model at e, and contacts nothing. If AsksServer(e) is true, it also returns a
// function that asks the server for the context window.
func New(e config.Endpoint) (m model.Model, serverWindow func(context.Context) int) {
	m = adapters[cmp.Or(e.API, config.ChatAPI)](e)
	if !AsksServer(e) {
		return m, nil
	}
	server := probe.New(e)
	if e.ImagesAssumed {
		m = server.RefusingMedia(m)
	}
	return m, server.Window
}

// AsksServer reports whether e's context window is a guess, and its server could be Ollama or llama.cpp.
func AsksServer(e config.Endpoint) bool { return e.WindowAssumed && e.API != config.GeminiAPI }
