package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agent/assets"
	"agent/internal/model"
	"agent/internal/tool/repair"
	"agent/internal/transcript"
	"agent/store"
)

var errNothingToCompact = errors.New("there is nothing to compact")

// Compact replaces the whole of an idle session's window with a summary. If it
// fails, the window is as it was.
func (a *Agent) Compact(ctx context.Context, session *store.Session) error {
	history, err := loadHistory(session)
	if err != nil {
		return err
	}
	r := &run{Agent: a, Turn: Turn{Session: session}, history: history}
	r.measureWindow(ctx)
	return r.compact(ctx, r.window, false)
}

// compactEarly compacts a window that is nearly full. The request may still
// fit, so a failure is only a notice, and is not repeated in this run.
func (r *run) compactEarly(ctx context.Context) (bool, error) {
	err := r.compact(ctx, r.window, true)
	switch {
	case err == nil || ctx.Err() != nil:
		return true, ctx.Err()
	case errors.Is(err, errNothingToCompact):
		return true, nil
	}
	r.compactionFailed = true
	return false, r.notify("The context is nearly full, and %v.", err)
}

// compact summarises the window for a model that takes room tokens. With
// keepRecent, the newest records stay as they are.
func (r *run) compact(ctx context.Context, room int, keepRecent bool) error {
	earlier, events := r.history.summary, r.history.events
	cut := len(events)
	if keepRecent {
		cut = recent(events, min(room, r.compactionSize())/5)
	}
	old, kept := events[:cut], events[cut:]
	conversation := retell(old)
	if conversation == "" {
		return errNothingToCompact
	}
	if keepRecent {
		if err := r.notify("Compacting the conversation to make room."); err != nil {
			return err
		}
	}

	reply, err := r.summarise(ctx, paragraphs(earlier, conversation), room*bytesPerToken*6/10)
	summary := strings.TrimSpace(reply.Text)
	before := len(earlier)/bytesPerToken + tokens(events...)
	after := len(summary)/bytesPerToken + tokens(kept...)
	const negligible = 500 // tokens, which no window is short of
	switch {
	case err != nil:
	case summary == "":
		err = errors.New("the summary was empty")
	case repair.MarkedCall(summary, r.toolNames()):
		err = errors.New("the model wrote a tool call in the place of a summary")
	case reply.Truncated:
		err = errors.New("the summary was cut off")
	case after > before*9/10 && after > negligible:
		err = errors.New("the summary frees too little")
	default:
		left := transcript.Context{Tokens: textTokens(r.bareRequest()) + after, Window: r.window}
		_, err = r.append(transcript.Compaction{Summary: summary, Through: old[cut-1].Seq, Usage: priced(reply.Usage, r.Price), Context: left})
		r.told.recall(kept)
	}
	if err != nil {
		return fmt.Errorf("compacting failed and left the history as it was: %w", err)
	}
	return nil
}

// recent returns where the newest events that fit in budget begin. That is at a
// message, so that no call is parted from its result, and never after a user's
// message that the model has yet to see.
func recent(events []transcript.Event, budget int) int {
	cut := len(events)
	for i := len(events) - 1; i >= 0; i-- {
		budget -= tokens(events[i])
		switch events[i].Body.(type) {
		case transcript.User:
			if budget < 0 && cut < len(events) {
				return cut
			}
			cut = i
		case transcript.Assistant:
			if budget < 0 {
				return cut
			}
			cut = i
		}
	}
	return cut
}

// summarise gives the model at most size bytes of the conversation, and less
// each time that it overflows.
func (r *run) summarise(ctx context.Context, conversation string, size int) (reply model.Reply, err error) {
	const attempts = 3
	for range attempts {
		size = min(size, len(conversation))
		req := model.Request{System: assets.Prompt("compact"), Messages: []model.Message{{
			Role: model.User, Text: "<conversation>\n" + clip(conversation, size) + "\n</conversation>\n\nSummarise this conversation.",
		}}}
		req.Room = r.roomAfter(textTokens(req))
		reply, err = r.stream(ctx, req, false)
		if faultOf(err) != model.Overflow {
			break
		}
		size /= 2
	}
	return reply, err
}

// retell writes events as plain text, which any model takes without the tools.
func retell(events []transcript.Event) string {
	const longestDetail = 2000
	var text strings.Builder
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			fmt.Fprintf(&text, "User: %s\n", body.Text)
			for _, file := range body.Files {
				fmt.Fprintf(&text, "User attaches %s\n", file.Name)
			}
		case transcript.Assistant:
			if body.ByUser {
				continue
			}
			if body.Text != "" {
				fmt.Fprintf(&text, "Agent: %s\n", body.Text)
			}
			for _, call := range body.Calls {
				fmt.Fprintf(&text, "Agent calls %s %s\n", call.Name, clip(string(call.Arguments), longestDetail))
			}
		case transcript.ToolResult:
			fmt.Fprintf(&text, "Result of %s (%s): %s\n", body.Tool, body.State, clip(body.Text, longestDetail))
		case transcript.Notice:
			if body.ForModel != "" {
				fmt.Fprintf(&text, "Note to the agent: %s\n", clip(body.ForModel, longestDetail))
			}
		}
	}
	return text.String()
}

// clip keeps about size bytes of text: its start, and more of its end.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/3]+"\n[…]\n"+text[len(text)-size*2/3:], "")
}
