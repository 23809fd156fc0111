package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"agent/assets"
	"agent/internal/model"
	"agent/internal/tool/repair"
	"agent/internal/transcript"
)

const (
	// maxPieceAttempts limits the tries at summarising one piece. Each retry halves the piece.
	maxPieceAttempts = 3
	// summaryTokens is enough for any summary. If a summary is cut off with
	// less room than this, its piece was too long.
	summaryTokens = 4096
)

// pieceSize returns how many bytes the summariser reads at once in a window of room tokens. The size is
// reduced if the server has counted well over our estimate, since some servers silently drop the excess.
func (r *run) pieceSize(room int) int {
	size := room * compactAtWindow / 100 * bytesPerToken
	if counted, estimated := r.history.counted(), r.estimate()*11/10; counted > estimated {
		return max(size*estimated/counted, size/2)
	}
	return size
}

// summarise has the model read all of a conversation, in pieces of about size bytes. Each
// piece comes with the summary of those before it, so the last summary covers them all.
func (r *run) summarise(ctx context.Context, conversation string, size int) (summary string, usage transcript.Usage, err error) {
	for attempt := 1; conversation != ""; {
		piece := firstPiece(conversation, max(size-len(summary)-len(r.focus), size/4, minCutBytes))
		req := summaryRequest(summary, piece, r.focus)
		req.Room = r.roomAfter(textTokens(req))
		reply, err := r.stream(ctx, req, false)
		usage.Add(withCost(reply.Usage, r.Price))
		if tooLong := faultOf(err) == model.Overflow || reply.Truncated && req.Room < summaryTokens; tooLong && attempt < maxPieceAttempts {
			size, attempt = (len(summary)+len(piece))/2, attempt+1
			continue
		}
		summary = strings.TrimSpace(reply.Text)
		switch {
		case err != nil:
		case summary == "":
			err = errors.New("the summary was empty")
		case repair.MarkedCall(summary, r.toolNames()):
			err = errors.New("the model wrote a tool call in the place of a summary")
		case reply.Truncated:
			err = errors.New("the summary was cut off")
		}
		if err != nil {
			return "", usage, err
		}
		conversation, attempt = conversation[len(piece):], 1
	}
	return summary, usage, nil
}

func summaryRequest(earlier, piece, focus string) model.Request {
	text := "<conversation>\n" + piece + "\n</conversation>\n\nSummarise this conversation."
	if earlier != "" {
		text = "<summary>\n" + earlier + "\n</summary>\n\n" + text +
			" The summary above covers how it began. Yours replaces that one too, so keep all of it that still matters."
	}
	if focus != "" {
		text += "\n\n" + assets.Prompt("compact_focus") + "\n<focus>\n" + focus + "\n</focus>"
	}
	return model.Request{System: assets.Prompt("compact"), Messages: []model.Message{{Role: model.User, Text: text}}}
}

// firstPiece returns at most size bytes from the start of text. It prefers to end before a user's message,
// then at a line break, then at a space, as long as that keeps at least half of size.
func firstPiece(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for _, boundary := range []string{"\n" + userPrefix, "\n", " "} {
		if at := strings.LastIndex(text[:size], boundary); at >= size/2 {
			return text[:at+1]
		}
	}
	for least := size - utf8.UTFMax; size > least && !utf8.RuneStart(text[size]); {
		size--
	}
	return text[:size]
}

const (
	userPrefix = "User: "
	// longestDetail bounds what the summariser reads of a call, a result or a note, in bytes.
	longestDetail = 2000
	ellipsis      = "[…]"
)

// hasContent reports whether e is something to summarise.
func hasContent(e transcript.Event) bool {
	_, fromUser := e.Body.(transcript.User)
	return fromUser || tokens(e) > 0
}

// conversationAsText writes events as plain text for the summariser, which is offered no tools.
// Messages and replies are written whole, with one exception that abridged reports: a message of
// over longest bytes that the server refused as too long. No model has read such a message, and
// summarising it could take hundreds of requests.
func conversationAsText(events []transcript.Event, longest int) (conversation string, abridged bool) {
	var text strings.Builder
	for i, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			if len(body.Text) > longest && refusedAsTooLong(events[i:]) {
				body.Text, abridged = clipMiddle(body.Text, longest/4, ellipsis), true
			}
			fmt.Fprintf(&text, "%s%s\n", userPrefix, body.Text)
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
				fmt.Fprintf(&text, "Agent calls %s %s\n", call.Name, clipMiddle(string(call.Arguments), longestDetail, ellipsis))
			}
		case transcript.Result:
			if body.Status == transcript.Interrupted || body.Status == transcript.Failed {
				text.WriteString("This turn was interrupted before the agent had finished.\n")
			}
		default:
			text.WriteString(resultAsText(e, longestDetail))
		}
	}
	return text.String(), abridged
}

// refusedAsTooLong reports whether the first run in events overflowed the context before any reply.
func refusedAsTooLong(events []transcript.Event) bool {
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.Assistant:
			return false
		case transcript.Result:
			return body.ErrorCode == transcript.ContextError
		}
	}
	return false
}

// resultsAsText writes the results and notes among events as plain text, cut to about budget tokens.
func resultsAsText(events []transcript.Event, budget int) string {
	results := cuttable{texts: cuttableIn(events).texts} // Text has no place for the files.
	events = slices.Clone(events)
	applyCut(events, results.fit(budget))
	var text strings.Builder
	for _, e := range events {
		text.WriteString(resultAsText(e, math.MaxInt))
	}
	return text.String()
}

// resultAsText writes a result or a note with at most longest bytes of its text, and nothing for any other event.
func resultAsText(e transcript.Event, longest int) string {
	switch body := e.Body.(type) {
	case transcript.ToolResult:
		return fmt.Sprintf("Result of %s (%s): %s\n", body.Tool, body.State, clipMiddle(body.Text, longest, ellipsis))
	case transcript.Notice:
		if body.ForModel != "" {
			return fmt.Sprintf("Note to the agent: %s\n", clipMiddle(body.ForModel, longest, ellipsis))
		}
	}
	return ""
}
