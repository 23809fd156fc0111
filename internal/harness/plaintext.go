package harness

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"agent/internal/transcript"
)

const (
	userPrefix = "User: "
	// longestDetail bounds what the summariser reads of a call, a result or a note, in bytes.
	longestDetail = 2000
	ellipsis      = "[…]"
)

// hasContent reports whether events hold anything to summarise.
func hasContent(events []transcript.Event) bool {
	return slices.ContainsFunc(events, func(e transcript.Event) bool {
		_, fromUser := e.Body.(transcript.User)
		return fromUser || tokens(e) > 0
	})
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

// refusedAsTooLong reports whether the run at the start of events
// overflowed the context window before it got any reply.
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
