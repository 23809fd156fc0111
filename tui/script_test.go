package tui

import (
	"context"
	"encoding/json"
	"sync"

	"agent/internal/model"
	"agent/internal/transcript"
)

// turn is one reply of a scripted model.
type turn func(ctx context.Context, onDelta func(transcript.Delta)) (model.Reply, error)

// script is a model that plays its turns in order.
type script struct {
	mu    sync.Mutex
	turns []turn
}

func (s *script) Stream(ctx context.Context, _ model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	s.mu.Lock()
	next := fails("the script has ended")
	if len(s.turns) > 0 {
		next, s.turns = s.turns[0], s.turns[1:]
	}
	s.mu.Unlock()
	return next(ctx, onDelta)
}

func says(text string) turn {
	return func(_ context.Context, onDelta func(transcript.Delta)) (model.Reply, error) {
		onDelta(transcript.Delta{Text: text})
		return model.Reply{Text: text}, nil
	}
}

type args map[string]any

func calls(tool string, arguments args) turn {
	return func(context.Context, func(transcript.Delta)) (model.Reply, error) {
		encoded, err := json.Marshal(arguments)
		return model.Reply{Calls: []transcript.Call{{ID: transcript.NewID(), Name: tool, Arguments: encoded}}}, err
	}
}

func runs(command string) turn { return calls("shell", args{"command": command}) }

func fails(message string) turn {
	return func(context.Context, func(transcript.Delta)) (model.Reply, error) {
		return model.Reply{}, &model.Error{Message: message}
	}
}

// streams says what it is sent, and ends when pieces is closed.
func streams(pieces <-chan string) turn {
	return func(ctx context.Context, onDelta func(transcript.Delta)) (reply model.Reply, _ error) {
		for {
			select {
			case piece, more := <-pieces:
				if !more {
					return reply, nil
				}
				reply.Text += piece
				onDelta(transcript.Delta{Text: piece})
			case <-ctx.Done():
				return model.Reply{}, ctx.Err()
			}
		}
	}
}

// stalls says text and then nothing, until it is interrupted.
func stalls(text string) turn {
	pieces := make(chan string, 1)
	pieces <- text
	return streams(pieces)
}

// after plays then once gate is closed.
func after(gate <-chan struct{}, then turn) turn {
	return func(ctx context.Context, onDelta func(transcript.Delta)) (model.Reply, error) {
		select {
		case <-gate:
			return then(ctx, onDelta)
		case <-ctx.Done():
			return model.Reply{}, ctx.Err()
		}
	}
}
