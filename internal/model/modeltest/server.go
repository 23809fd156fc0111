// Package modeltest is a scripted model server for tests. One script answers Chat
// Completions, Anthropic's Messages, OpenAI's Responses and Gemini's
// streamGenerateContent, and a request of any of them is read into one type.
//
// The server is as strict as a real provider. A request that a provider would reject gets a 400 and fails
// the test, and so does a request after the script's end. The package imports no SDK, so it is cheap to
// link and checks the bytes that were sent, not a library's view of them.
//
//	server := modeltest.Serve(t, modeltest.Calls("read", args).Says("Done."))
package modeltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agent/internal/config"
)

// protocol holds one request in an API's own format, and encodes the answer in that format.
type protocol interface {
	// read fills in as much of req as it can, and returns the first violation of this API's own rules.
	read(req *Request, r *http.Request) error
	// reply returns the deltas, and the events that end a whole reply.
	reply(req Request, step Step) (body, end []event)
	// failure returns an error event for a stream. The event's data also serves as the body of an HTTP
	// error.
	failure(status int, message string) event
}

// Server plays a Script. Requests may come at the same time.
type Server struct {
	// URL, which ends in /v1, is the base for Chat and Responses. Root is the base for the others.
	URL, Root string

	mu       sync.Mutex
	script   Script
	requests []Request
	rejected []error
	refusals []string
	// reasoningAuthors maps each reasoning text to the models that wrote it. Chat Completions has no
	// signatures, so this is how reasoning sent to the wrong model is caught.
	reasoningAuthors map[string][]string
}

// Serve starts a server on loopback, which stops when the test ends.
func Serve(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{script: script, reasoningAuthors: map[string][]string{}}
	ctx, release := context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.Handle("POST /v1/chat/completions", s.handler(Chat, func() protocol { return new(chatRequest) }))
	routes.Handle("POST /v1/messages", s.handler(Anthropic, func() protocol { return new(anthropicRequest) }))
	routes.Handle("POST /v1/responses", s.handler(Responses, func() protocol { return new(responsesRequest) }))
	routes.Handle("POST /v1beta/models/{call}", s.handler(Gemini, func() protocol { return new(geminiRequest) }))
	listener := httptest.NewUnstartedServer(routes)
	listener.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	listener.Start()
	s.URL, s.Root = listener.URL+"/v1", listener.URL
	t.Cleanup(func() {
		release()
		listener.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, err := range s.rejected {
			t.Errorf("the model server rejected %v", err)
		}
	})
	return s
}

// Requests returns the requests so far, in order, the rejected ones too. A
// request is listed before its answer begins.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// LastRequest returns the latest of Requests, of which there must be one.
func (s *Server) LastRequest() Request {
	requests := s.Requests()
	return requests[len(requests)-1]
}

// Refusals returns the messages with which the script's Vendor has refused requests so far.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// Endpoint describes the server as the model compat/test, for the Chat Completions adapter.
func (s *Server) Endpoint() config.Endpoint {
	return config.Endpoint{Name: "compat/test", Provider: "compat", ID: "test", BaseURL: s.URL, StreamTimeout: time.Minute}
}

// Forget drops the requests so far, for a test that watches its own memory.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Excuse discards the rejections so far whose messages contain words, so that they do not fail the test,
// and returns their number. Use it when the client is expected to recover from a rejection.
func (s *Server) Excuse(words string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.rejected)
	s.rejected = slices.DeleteFunc(s.rejected, func(err error) bool { return strings.Contains(err.Error(), words) })
	return before - len(s.rejected)
}

func (s *Server) handler(api API, newProtocol func() protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client went away.
		}
		req, wire := Request{API: api, Header: r.Header, Body: body}, newProtocol()
		err = wire.read(&req, r)
		if err == nil {
			err = cmp.Or(req.check(), s.checkReasoningAuthors(req))
		}
		step := s.record(req, err)(req)
		if step.Reasoning != "" {
			s.mu.Lock()
			s.reasoningAuthors[step.Reasoning] = append(s.reasoningAuthors[step.Reasoning], req.Model)
			s.mu.Unlock()
		}
		play(r.Context(), w, wire, req, step)
	}
}

func (s *Server) checkReasoningAuthors(req Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return each("messages", req.Messages, func(m Message) error {
		if models := s.reasoningAuthors[m.Reasoning]; models != nil && !slices.Contains(models, req.Model) {
			return foreignReasoningError(models[0])
		}
		return nil
	})
}

// record adds a request to the list and returns the function that answers it. The caller runs that
// function without the lock held.
func (s *Server) record(req Request, invalid error) func(Request) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	if s.script.lenient {
		invalid = nil
	}
	if invalid == nil && s.script.vendor != nil {
		if status, message := s.script.vendor(req); status != 0 {
			s.refusals = append(s.refusals, message)
			return func(Request) Step { return Step{Status: status, Message: message} }
		}
	}
	if invalid == nil && len(s.script.steps) == 0 {
		if s.script.answer != nil {
			return s.script.answer
		}
		invalid = errors.New("the script has run out")
	}
	var step Step
	if invalid != nil {
		s.rejected = append(s.rejected, fmt.Errorf("request %d: %w; its last message is %.200q", len(s.requests), invalid, req.Last().Text))
		step = Step{Status: http.StatusBadRequest, Message: invalid.Error()}
	} else {
		step, s.script.steps = s.script.steps[0], s.script.steps[1:]
	}
	return func(Request) Step { return step }
}
