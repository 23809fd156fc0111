// Package probe asks a model's own server what it can do: how large its context
// window is, and whether it sees images. Ollama and llama.cpp say so, on routes of
// their own beside the API. Their window is whatever the user started them with, so
// no catalogue can know it.
package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/connect"
	"agent/internal/transcript"
)

const (
	// patience bounds a question that a server answers from memory.
	patience = 2 * time.Second
	// shelfLife is how long an answer holds. The server may be restarted with another window.
	shelfLife     = time.Minute
	maxAnswerSize = 4 << 20
)

// errNotServed means that the server answered, and has no such route or no such model.
var errNotServed = errors.New("the server does not say")

// facts are what a server has said. The zero value knows nothing.
type facts struct {
	window int
	// blind is set only if the server has said that the model takes no images.
	blind bool
	// provisional says that the next request may change the window.
	provisional bool
}

// Server remembers what one model's server has said. It is safe for concurrent use.
type Server struct {
	endpoint config.Endpoint
	// turn is held, as a token, by the one caller that is asking the server.
	turn chan struct{}
	// These belong to the holder of the turn.
	askers  []func(context.Context, facts) (facts, error)
	expires time.Time

	mu    sync.Mutex
	known facts
}

// New returns the server of e. It contacts nothing.
func New(e config.Endpoint) *Server {
	s := &Server{endpoint: e, turn: make(chan struct{}, 1)}
	if e.Provider != "ollama" {
		s.askers = append(s.askers, s.askLlamaCpp)
	}
	s.askers = append(s.askers, s.askOllama)
	return s
}

// Window returns the model's context window in tokens, or 0 if the server does not say.
func (s *Server) Window(ctx context.Context) int {
	select {
	case s.turn <- struct{}{}:
		if time.Now().After(s.expires) {
			s.refresh(ctx)
		}
		<-s.turn
	case <-ctx.Done():
	}
	return s.facts().window
}

// refresh asks in the way of each kind of server that this one may still be. A server
// that is neither kind is never asked again.
func (s *Server) refresh(ctx context.Context) {
	for len(s.askers) > 0 {
		learnt, err := s.askers[0](ctx, s.facts())
		switch {
		case err == nil:
			s.askers = s.askers[:1]
			s.mu.Lock()
			s.known = learnt
			s.mu.Unlock()
			if !learnt.provisional {
				s.expires = time.Now().Add(shelfLife)
			}
			return
		case errors.Is(err, errNotServed) && s.facts() == facts{} && s.endpoint.Provider != "ollama":
			s.askers = s.askers[1:]
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil: // Do not hold up every request.
			s.expires = time.Now().Add(shelfLife)
			return
		default: // The server is down or still starting, so ask again before the next request.
			return
		}
	}
}

func (s *Server) facts() facts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known
}

// call gets a route beside the API or, if question is not nil, posts that to the route.
func (s *Server) call(ctx context.Context, limit time.Duration, route string, question, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if question != nil {
		method = http.MethodPost
		body, _ = json.Marshal(question)
	}
	r, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.endpoint.BaseURL, "/v1")+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	res, err := connect.Transport{Endpoint: s.endpoint}.RoundTrip(r)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	switch {
	case slices.Contains([]int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, res.StatusCode):
		return errors.New(res.Status) // llama.cpp answers 503 while it loads the model.
	case res.StatusCode != http.StatusOK, json.NewDecoder(io.LimitReader(res.Body, maxAnswerSize)).Decode(answer) != nil:
		return errNotServed
	}
	return nil
}

// RefusingMedia returns m, but for one change: once the server has said that the
// model sees nothing, a request with an image or a PDF is refused without being sent.
// Some servers would drop the file in silence.
func (s *Server) RefusingMedia(m model.Model) model.Model { return mediaGuard{m, s} }

type mediaGuard struct {
	model.Model
	server *Server
}

func (g mediaGuard) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	if g.server.facts().blind && slices.ContainsFunc(req.Messages, func(m model.Message) bool { return len(m.Media) > 0 }) {
		return model.Reply{}, &model.Error{Fault: model.BadMedia, Message: g.server.endpoint.Name + " takes no images, as its server says"}
	}
	return g.Model.Stream(ctx, req, onDelta)
}
