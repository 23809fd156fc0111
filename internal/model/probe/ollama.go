package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent/internal/config"
)

// queryOllama finds the context window that the model runs with. Ollama chooses the window when it loads
// the model, from its settings and the free memory, and only /api/ps reports it. The context length in
// /api/show is only the model's maximum.
func (s *Server) queryOllama(ctx context.Context, before modelInfo) (modelInfo, error) {
	window, loaded, err := s.loadedWindow(ctx)
	if err != nil && (s.endpoint.Provider != "ollama" || !errors.Is(err, errNotServed)) {
		return modelInfo{}, err
	}
	name := map[string]string{"model": s.endpoint.ID}
	var card modelCard
	if err := s.call(ctx, queryTimeout, "/api/show", name, &card); err != nil {
		return modelInfo{window: cmp.Or(window, before.window, config.OllamaWindow), noImages: before.noImages, provisional: !loaded}, nil
	}
	info := modelInfo{noImages: len(card.Capabilities) > 0 && !slices.Contains(card.Capabilities, "vision")}
	switch {
	case window > 0:
	case card.RemoteHost != "" || strings.HasPrefix(s.endpoint.BaseURL, "https://ollama.com/"): // Cloud models run with their maximum.
		window = card.maxWindow()
	case card.configuredWindow() > 0:
		window, info.provisional = min(card.configuredWindow(), cmp.Or(card.maxWindow(), card.configuredWindow())), !loaded
	case loaded: // An older Ollama does not report the window.
	case before.window > 0:
		window, info.provisional = before.window, true
	default:
		// A request without a prompt just loads the model, which the next request would have to wait for
		// anyway. Guessing the window instead could compact a conversation that fits.
		if s.call(ctx, cmp.Or(s.endpoint.StreamTimeout, time.Minute), "/api/generate", name, new(struct{})) == nil {
			window, _, _ = s.loadedWindow(ctx)
		}
		info.provisional = window == 0
	}
	info.window = cmp.Or(window, config.OllamaWindow)
	return info, ctx.Err()
}

// loadedWindow reports whether Ollama has the model in memory, and with which window.
func (s *Server) loadedWindow(ctx context.Context) (window int, loaded bool, err error) {
	var running struct {
		Models []struct {
			Name, Model string
			Window      int `json:"context_length"`
		}
	}
	if err := s.call(ctx, queryTimeout, "/api/ps", nil, &running); err != nil {
		return 0, false, err
	}
	if running.Models == nil {
		return 0, false, errNotServed
	}
	for _, m := range running.Models {
		// A name without a tag stands for the tag "latest".
		if strings.EqualFold(strings.TrimSuffix(cmp.Or(m.Name, m.Model), ":latest"), strings.TrimSuffix(s.endpoint.ID, ":latest")) {
			return max(m.Window, 0), true, nil
		}
	}
	return 0, false, nil
}

// modelCard is the answer of /api/show.
type modelCard struct {
	// Parameters are the lines of the model's Modelfile, such as "num_ctx 8192".
	Parameters   string
	Capabilities []string
	RemoteHost   string         `json:"remote_host"`
	Info         map[string]any `json:"model_info"`
}

// configuredWindow is the window that the Modelfile asks for, or 0.
func (c modelCard) configuredWindow() int {
	for line := range strings.Lines(c.Parameters) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == "num_ctx" {
			// Ollama prints a large number with an exponent.
			window, _ := strconv.ParseFloat(words[1], 64)
			return int(window)
		}
	}
	return 0
}

// maxWindow is the window that the model was trained for, or 0.
func (c modelCard) maxWindow() int {
	architecture, _ := c.Info["general.architecture"].(string)
	window, _ := c.Info[architecture+".context_length"].(float64)
	return max(int(window), 0)
}
