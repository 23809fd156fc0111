// Package modeltest is a scripted Chat Completions server for tests.
//
// It is as strict as a real provider. A request that one would reject gets a
// 400 and fails the test, and so does a request after the script's end. It
// imports no SDK, so it is cheap to link and checks the wire, not a library.
//
//	server := modeltest.Serve(t, modeltest.Calls("read", args).Says("Done."))
package modeltest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Server plays a Script.
type Server struct {
	// URL ends in /v1.
	URL string

	mu       sync.Mutex
	script   Script
	requests []Request
	rejected []error
}

// Serve starts a server on loopback, which stops when the test ends.
func Serve(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{script: script}
	ctx, release := context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", s.complete)
	listener := httptest.NewUnstartedServer(routes)
	listener.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	listener.Start()
	s.URL = listener.URL + "/v1"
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

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client went away.
	}
	req, err := parseRequest(r.Header, body)
	if err == nil {
		err = req.check()
	}
	number, answer := s.admit(req, err)
	play(r.Context(), w, number, req, answer(req))
}

// admit numbers a request and picks its answer, which runs outside the lock.
func (s *Server) admit(req Request, invalid error) (number int, answer func(Request) Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	number = len(s.requests)
	if invalid == nil && len(s.script.steps) == 0 {
		if s.script.answer != nil {
			return number, s.script.answer
		}
		invalid = errors.New("the script has run out")
	}
	var step Step
	if invalid != nil {
		s.rejected = append(s.rejected, fmt.Errorf("request %d: %w; its last message is %.200q", number, invalid, req.Last().Text))
		step = Step{Status: http.StatusBadRequest, Message: invalid.Error()}
	} else {
		step, s.script.steps = s.script.steps[0], s.script.steps[1:]
	}
	return number, func(Request) Step { return step }
}
