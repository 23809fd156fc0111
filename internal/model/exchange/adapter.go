package exchange

import (
	"context"
	"errors"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// Prepare translates req for one API, using only what caps allow. It returns the function that
// sends the request and the accumulator for the reply. The Data of each file in req is a short
// placeholder, whose base64 is replaced by the file's as the request is sent.
type Prepare func(e config.Endpoint, req model.Request, caps *Capabilities) (Send, Accumulator, error)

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
	var files detachedFiles
	req.Messages, files = detachFiles(restoreThinkTags(req.Messages))
	ctx = context.WithValue(ctx, detachedKey{}, files)
	caps := NewCapabilities(a.Endpoint, req.Room)
	for {
		var tags thinkFilter
		var began bool
		show := func(delta transcript.Delta) {
			if delta != (transcript.Delta{}) {
				began = true
				onDelta(delta)
			}
		}
		reply, err := a.attempt(ctx, req, caps, func(delta transcript.Delta) { show(tags.add(delta)) })
		show(tags.flush())
		serverErr, fault := serverErrorOf(err)
		if serverErr != nil && !began && caps.adaptTo(serverErr, fault) {
			continue
		}
		// If the server still rejects the request, the changes may have been wrong guesses.
		if serverErr == nil || !serverErr.mayBeBadRequest() {
			caps.save()
		}
		if err != nil {
			return model.Reply{}, err
		}
		return extractThinkTags(reply), nil
	}
}

// attempt sends req once, or twice if the server rejects the reasoning in it.
func (a *Adapter) attempt(ctx context.Context, req model.Request, caps *Capabilities, onDelta func(transcript.Delta)) (model.Reply, error) {
	req = a.stale.removeFrom(req)
	send, acc, err := a.Prepare(a.Endpoint, req, caps)
	if err != nil {
		return model.Reply{}, err
	}
	reply, err := Stream(ctx, a.Endpoint, req, send, acc, onDelta)
	if err != nil && a.StaleReasoningError != "" && strings.Contains(err.Error(), a.StaleReasoningError) && a.stale.addAll(req) {
		return a.attempt(ctx, req, caps, onDelta)
	}
	return reply, err
}

// serverErrorOf returns the server's error behind err, and its fault. It returns nil for any other error.
func serverErrorOf(err error) (*serverError, model.Fault) {
	failed, ok := errors.AsType[*model.Error](err)
	if !ok {
		return nil, model.Permanent
	}
	serverErr, _ := errors.AsType[*serverError](failed.Cause)
	return serverErr, failed.Fault
}
