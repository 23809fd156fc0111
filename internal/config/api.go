package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// The values of a provider's `api` key.
const (
	ChatAPI      = "chat"      // Chat Completions
	MessagesAPI  = "anthropic" // Anthropic's Messages
	ResponsesAPI = "responses" // OpenAI's Responses
	GeminiAPI    = "gemini"    // generateContent
)

// API describes a protocol that a provider can speak: its name, its paths, and the headers that carry the key.
type API struct {
	// Name is the value of the `api` key. Title is the protocol's own name, if that differs.
	Name, Title string
	// Routes are the paths that the adapter appends itself. They are removed, in
	// this order, from the end of a configured URL.
	Routes []string
	// AddsVersion reports whether the adapter appends the version, such as /v1, too.
	AddsVersion bool
	// KeyHeaders are the headers that may carry the key, the usual one first.
	// Nil means that the key is a bearer token.
	KeyHeaders []string
}

// APIs has one row for each adapter in internal/model/registry.
var APIs = []API{
	{Name: ChatAPI, Title: "Chat Completions"},
	{Name: MessagesAPI, Title: "Messages", Routes: []string{"/v1/messages", "/v1"}, AddsVersion: true, KeyHeaders: []string{"X-Api-Key", "Authorization"}},
	{Name: ResponsesAPI, Routes: []string{"/responses"}},
	{Name: GeminiAPI, Routes: []string{"/v1beta"}, AddsVersion: true, KeyHeaders: []string{"X-Goog-Api-Key"}},
}

// FindAPI returns the API of that name, or the zero API if there is none.
func FindAPI(name string) API {
	if i := slices.IndexFunc(APIs, func(api API) bool { return api.Name == name }); i >= 0 {
		return APIs[i]
	}
	return API{}
}

// apiChoices lists the APIs for an error message.
func apiChoices() string {
	var choices []string
	for _, api := range APIs {
		choice := fmt.Sprintf("%q", api.Name)
		if api.Title != "" {
			choice += " (" + api.Title + ")"
		}
		choices = append(choices, choice)
	}
	return english.WordSeries(choices, "or")
}

// withoutRoute drops the part of a URL that the API's adapter appends itself.
func withoutRoute(base, api string) string {
	for _, route := range FindAPI(api).Routes {
		base = strings.TrimSuffix(base, route)
	}
	return base
}
