package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// answers maps a route to its answers in turn, of which the last is repeated.
type answers map[string][]string

// serve returns a Server for the model qwen3, and a function that lists the routes asked so far.
func serve(t *testing.T, provider string, routes answers) (*Server, func() string) {
	var mu sync.Mutex
	var asked []string
	url := modeltest.Front(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.URL.Path)
		left := routes[r.URL.Path]
		switch {
		case r.Header.Get("Authorization") != "Bearer key":
			w.WriteHeader(http.StatusUnauthorized)
		case len(left) == 0:
			w.WriteHeader(http.StatusNotFound)
		case left[0] == "loading":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, left[0])
		}
		if len(left) > 1 {
			routes[r.URL.Path] = left[1:]
		}
	})
	return New(config.Endpoint{Provider: provider, ID: "qwen3", BaseURL: url + "/v1", Key: "key"}), func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(asked, " ")
	}
}

const (
	props    = `{"default_generation_settings": {"n_ctx": 8192}, "modalities": {"vision": false}}`
	idle     = `{"models": [{"name": "qwen3:8b", "context_length": 999}]}`
	loaded   = `{"models": [{"name": "qwen3:latest", "context_length": 32768}]}`
	trained  = `"model_info": {"general.architecture": "qwen3", "qwen3.context_length": 40960}`
	card     = `{"capabilities": ["completion", "vision"], ` + trained + `}`
	ownCard  = `{"parameters": "top_k 20\nnum_ctx    1.048576e+06", ` + trained + `}`
	farCard  = `{"remote_host": "https://ollama.com", ` + trained + `}`
	oldEntry = `{"models": [{"name": "qwen3:latest"}]}`
)

func TestWindow(t *testing.T) {
	for name, c := range map[string]struct {
		provider       string
		routes         answers
		windows, asked string
	}{
		"llama.cpp":               {"compat", answers{"/props": {props}}, "8192 8192 8192", "/props"},
		"llama.cpp while loading": {"compat", answers{"/props": {"loading", props}}, "0 8192 8192", "/props /props"},
		"another server":          {"compat", answers{}, "0 0 0", "/props /api/ps"},
		"a server that says OK":   {"compat", answers{"/props": {"{}"}, "/api/ps": {"{}"}}, "0 0 0", "/props /api/ps"},
		"Ollama as compat":        {"compat", answers{"/api/ps": {loaded}, "/api/show": {card}}, "32768 32768 32768", "/props /api/ps /api/show"},
		"a model to load": {"ollama", answers{"/api/ps": {idle, loaded}, "/api/show": {card}, "/api/generate": {"{}"}},
			"32768 32768 32768", "/api/ps /api/show /api/generate /api/ps"},
		"a model that a request loads": {"ollama", answers{"/api/ps": {idle, loaded}, "/api/show": {card}},
			"4096 32768 32768", "/api/ps /api/show /api/generate /api/ps /api/show"},
		"a Modelfile's window": {"ollama", answers{"/api/ps": {idle, loaded}, "/api/show": {ownCard}}, "40960 32768 32768", "/api/ps /api/show /api/ps /api/show"},
		"a cloud model":        {"ollama", answers{"/api/ps": {idle}, "/api/show": {farCard}}, "40960 40960 40960", "/api/ps /api/show"},
		"an older Ollama":      {"ollama", answers{"/api/ps": {oldEntry}, "/api/show": {card}}, "4096 4096 4096", "/api/ps /api/show"},
	} {
		s, asked := serve(t, c.provider, c.routes)
		if windows := fmt.Sprint(s.Window(t.Context()), s.Window(t.Context()), s.Window(t.Context())); windows != c.windows || asked() != c.asked {
			t.Errorf("%s: got %s by asking %s; want %s by asking %s", name, windows, asked(), c.windows, c.asked)
		}
	}
}

func TestASilentServerHoldsUpOnlyOneRequest(t *testing.T) {
	asked := make(chan struct{}, 10)
	s := New(config.Endpoint{BaseURL: modeltest.Front(t, func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	})})
	if window := s.Window(t.Context()) + s.Window(t.Context()); window != 0 || len(asked) != 1 {
		t.Errorf("got %d after %d questions", window, len(asked))
	}
}

type willing struct{}

func (willing) Stream(context.Context, model.Request, func(transcript.Delta)) (model.Reply, error) {
	return model.Reply{}, nil
}

func TestAnImageIsRefusedOnlyForAModelThatIsKnownNotToSee(t *testing.T) {
	req := model.Request{Messages: []model.Message{{Role: model.User, Media: make([]media.File, 1)}}}
	for _, c := range []struct {
		routes   answers
		noImages bool
	}{
		{answers{"/props": {props}}, true},
		{answers{"/api/ps": {loaded}, "/api/show": {`{"capabilities": ["completion"]}`}}, true},
		{answers{"/api/ps": {loaded}, "/api/show": {card}}, false},
		{answers{"/api/ps": {loaded}, "/api/show": {ownCard}}, false},
		{answers{}, false},
	} {
		s, _ := serve(t, "compat", c.routes)
		s.Window(t.Context())
		_, err := s.RefusingMedia(willing{}).Stream(t.Context(), req, nil)
		if refused, ok := errors.AsType[*model.Error](err); (ok && refused.Fault == model.BadMedia) != c.noImages {
			t.Errorf("with %v, got %v", c.routes, err)
		}
	}
}
