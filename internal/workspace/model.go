package workspace

import (
	"context"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/anthropic"
	"agent/internal/model/chat"
	"agent/internal/model/gemini"
	"agent/internal/model/probe"
	"agent/internal/model/responses"
)

// newModel returns the model at e. If e's window is only a guess, it also returns the
// function that asks the server.
func newModel(e config.Endpoint) (m model.Model, serverWindow func(context.Context) int) {
	m = newAdapter(e)
	if !AsksServer(e) {
		return m, nil
	}
	server := probe.New(e)
	if e.ImagesAssumed {
		m = server.RefusingMedia(m)
	}
	return m, server.Window
}

// AsksServer reports whether e's window is a guess, and its server could be Ollama or llama.cpp.
func AsksServer(e config.Endpoint) bool { return e.WindowAssumed && e.API != config.GeminiAPI }

// newAdapter returns the adapter for e's API.
func newAdapter(e config.Endpoint) model.Model {
	switch e.API {
	case config.MessagesAPI:
		return anthropic.New(e)
	case config.ResponsesAPI:
		return responses.New(e)
	case config.GeminiAPI:
		return gemini.New(e)
	default:
		return chat.New(e)
	}
}
