package cmd

import (
	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/anthropic"
	"agent/internal/model/chat"
	"agent/internal/model/gemini"
	"agent/internal/model/responses"
)

// newModel returns the adapter for e's API.
func newModel(e config.Endpoint) model.Model {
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
