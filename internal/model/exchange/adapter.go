package exchange

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// Prepare translates req for one API, using only what caps allow. It returns the function that
// sends the request and the accumulator for the reply. The Data of each file in req is a short
// placeholder, whose base64 is replaced by the file's as the request is sent. Each tool's Schema
// is a JSON object that has a "type" and "properties".
type Prepare func(e config.Endpoint, req model.Request, caps *Capabilities) (Send, Accumulator)

// Adapter implements model.Model for any API, given the function that translates requests for it.
type Adapter struct {
	Endpoint config.Endpoint
	Prepare  Prepare
	// StaleReasoningError is part of the message with which the API rejects reasoning that it
	// wrote earlier. It is empty if the API never does that.
	StaleReasoningError string

	stale staleReasoning
}

// Stream implements model.Model. When the server rejects something that the request can do
// without, Stream leaves that out and makes another attempt. Each such change is possible only
// once or a few times, so the number of attempts is bounded.
//
// Stream also moves reasoning in think tags out of the reply's text, and puts it back in later requests.
func (a *Adapter) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	tools, err := completeSchemas(req.Tools)
	if err != nil {
		return model.Reply{}, err
	}
	ctx, messages := detachFiles(ctx, restoreThinkTags(req.Messages))
	req.Tools, req.Messages = tools, messages
	caps := NewCapabilities(a.Endpoint, req.Room)
	var began bool
	show := func(delta transcript.Delta) {
		if delta != (transcript.Delta{}) {
			began = true
			onDelta(delta)
		}
	}
	for {
		req = a.stale.removeFrom(req)
		send, acc := a.Prepare(a.Endpoint, req, caps)
		var tags thinkFilter
		reply, err := Stream(ctx, a.Endpoint, req, send, acc, func(delta transcript.Delta) { show(tags.add(delta)) })
		show(tags.flush())
		if a.rejectsReasoning(err) && a.stale.addAll(req) {
			continue
		}
		serverErr, fromServer := errors.AsType[*serverError](err)
		if fromServer && !began && caps.adaptTo(serverErr) {
			continue
		}
		// If the server still rejects the request, the changes may have been wrong guesses.
		if !fromServer || !serverErr.mayBeBadRequest() {
			caps.save()
		}
		if err != nil {
			return model.Reply{}, err
		}
		return extractThinkTags(reply), nil
	}
}

func (a *Adapter) rejectsReasoning(err error) bool {
	return err != nil && a.StaleReasoningError != "" && strings.Contains(err.Error(), a.StaleReasoningError)
}

// staleReasoning is a set of reasoning blocks that the server has rejected. A provider ties a block
// to the account, or to everything that came before it, which a compaction or a new tool changes.
// If the block were sent again, every later turn would fail.
type staleReasoning struct {
	mu sync.Mutex
	// blocks is keyed by each block's Data.
	blocks map[string]bool
}

// addAll adds all of the reasoning in req, and reports whether there was any.
func (s *staleReasoning) addAll(req model.Request) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks == nil {
		s.blocks = map[string]bool{}
	}
	for _, m := range req.Messages {
		for _, block := range m.Reasoning {
			s.blocks[string(block.Data)], added = true, true
		}
	}
	return added
}

// removeFrom returns req without the stale reasoning.
func (s *staleReasoning) removeFrom(req model.Request) model.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.blocks) == 0 {
		return req
	}
	isStale := func(block transcript.Reasoning) bool { return s.blocks[string(block.Data)] }
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Reasoning = slices.DeleteFunc(slices.Clone(m.Reasoning), isStale)
	}
	return req
}
