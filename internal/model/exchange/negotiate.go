package exchange

import (
	"context"
	"errors"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// Attempt builds one request within terms, sends it, and reads the reply. The Data of
// each file in req is a placeholder: sent in base64 through Stream, with ctx, it becomes the file.
type Attempt func(ctx context.Context, req model.Request, terms *Terms, onDelta func(transcript.Delta)) (model.Reply, error)

// Negotiate is an adapter's Stream method. When the server refuses something that
// the request can do without, it changes the terms and makes another attempt. Each
// change is possible only once or a few times, so the attempts are bounded.
//
// It also takes reasoning in think tags out of the reply's text, and puts it back
// in later requests.
func Negotiate(ctx context.Context, e config.Endpoint, req model.Request, onDelta func(transcript.Delta), attempt Attempt) (model.Reply, error) {
	req.Messages = restoreThinkTags(req.Messages)
	var files detachedFiles
	req.Messages, files = detachFiles(req.Messages)
	ctx = context.WithValue(ctx, detachedKey{}, files)
	terms := NewTerms(e, req.Room)
	for {
		var tags thinkFilter
		var began bool
		show := func(delta transcript.Delta) {
			if delta != (transcript.Delta{}) {
				began = true
				onDelta(delta)
			}
		}
		reply, err := attempt(ctx, req, terms, func(delta transcript.Delta) { show(tags.add(delta)) })
		show(tags.flush())
		refused, fault := refusalIn(err)
		if refused != nil && !began && terms.concede(refused, fault) {
			continue
		}
		// If the request is still blamed, the changes may have been wrong guesses.
		if refused == nil || !refused.mayBlameRequest() {
			terms.remember()
		}
		if err != nil {
			return model.Reply{}, err
		}
		return extractThinkTags(reply), nil
	}
}

// refusalIn returns the refusal behind err and its fault, or nil if err is no refusal.
func refusalIn(err error) (*refusal, model.Fault) {
	failed, ok := errors.AsType[*model.Error](err)
	if !ok {
		return nil, model.Permanent
	}
	refused, _ := errors.AsType[*refusal](failed.Cause)
	return refused, failed.Fault
}
