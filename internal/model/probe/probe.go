// Package probe asks a local server for its model's context window and whether the model accepts images.
// Ollama and llama.cpp report both on routes of their own, outside the model API. The catalogue cannot
// know their window, because the user chooses it when starting the server.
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
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/connect"
	"agent/internal/transcript"
)

const (
	// queryTimeout limits a query that the server can answer without loading a model.
	queryTimeout = 2 * time.Second
	// cacheTime is how long an answer is reused. The server may be restarted with another window.
	cacheTime       = time.Minute
	maxResponseSize = 4 << 20
)

// errNotServed means that the server answered, and has no such route or no such model.
var errNotServed = errors.New("the server does not say")

// modelInfo is what a server has reported about a model. The zero value means that nothing is known.
type modelInfo struct {
	window int
	// noImages is set only if the server has said that the model takes no images.
	noImages bool
	// provisional is set if the window may change when the next request loads the model.
	provisional bool
}

// Server queries one model's server and caches the answer. It is safe for concurrent use.
type Server struct {
	endpoint config.Endpoint
	// queryLock is held by the caller that is querying the server. It is a semaphore so that a wait for it
	// can be cancelled.
	queryLock *semaphore.Weighted
	// queryLock guards queries and expires. There is one query for each kind of server that this one could be.
	queries []func(context.Context, modelInfo) (modelInfo, error)
	expires time.Time

	known atomic.Pointer[modelInfo]
}

// New returns the server of e. It contacts nothing.
func New(e config.Endpoint) *Server {
	s := &Server{endpoint: e, queryLock: semaphore.NewWeighted(1)}
	s.known.Store(&modelInfo{})
	if e.Provider != "ollama" {
		s.queries = append(s.queries, s.queryLlamaCpp)
	}
	s.queries = append(s.queries, s.queryOllama)
	return s
}

// Window returns the model's context window in tokens, or 0 if the server does not say.
func (s *Server) Window(ctx context.Context) int {
	if s.queryLock.Acquire(ctx, 1) == nil {
		defer s.queryLock.Release(1)
		if time.Now().After(s.expires) {
			s.refresh(ctx)
		}
	}
	return s.info().window
}

// refresh tries each remaining query until one works, and discards those that the server does not support.
// So a server that is neither Ollama nor llama.cpp is never asked again.
func (s *Server) refresh(ctx context.Context) {
	for len(s.queries) > 0 {
		info, err := s.queries[0](ctx, s.info())
		switch {
		case err == nil:
			s.queries = s.queries[:1]
			s.known.Store(&info)
			if !info.provisional {
				s.expires = time.Now().Add(cacheTime)
			}
			return
		case errors.Is(err, errNotServed) && s.info() == modelInfo{} && s.endpoint.Provider != "ollama":
			s.queries = s.queries[1:]
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil: // Do not hold up every request.
			s.expires = time.Now().Add(cacheTime)
			return
		default: // The server is down or still starting, so ask again before the next request.
			return
		}
	}
}

func (s *Server) info() modelInfo { return *s.known.Load() }

// call sends a GET to a route outside the model API, or a POST if request is not nil, and decodes the JSON
// into response.
func (s *Server) call(ctx context.Context, limit time.Duration, route string, request, response any) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if request != nil {
		method = http.MethodPost
		body, _ = json.Marshal(request)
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
	case res.StatusCode != http.StatusOK, json.NewDecoder(io.LimitReader(res.Body, maxResponseSize)).Decode(response) != nil:
		return errNotServed
	}
	return nil
}

// RefusingMedia wraps m so that, once the server has reported that the model accepts no images, a request
// with an image or a PDF fails without being sent. Some servers would silently drop the file.
func (s *Server) RefusingMedia(m model.Model) model.Model { return mediaGuard{m, s} }

type mediaGuard struct {
	model.Model
	server *Server
}

func (g mediaGuard) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	if g.server.info().noImages && slices.ContainsFunc(req.Messages, func(m model.Message) bool { return len(m.Media) > 0 }) {
		return model.Reply{}, &model.Error{Fault: model.BadMedia, Message: g.server.endpoint.Name + " takes no images, as its server says"}
	}
	return g.Model.Stream(ctx, req, onDelta)
}
