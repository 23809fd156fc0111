package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// The functions in this file change a conversation that a server would otherwise reject. They decide by
// the model's name where that is known to matter, and by the server's earlier errors.

func normalizeCallIDs(e config.Endpoint, messages []model.Message, caps *exchange.Capabilities) []model.Message {
	hasCalls := slices.ContainsFunc(messages, func(m model.Message) bool { return len(m.Calls) > 0 })
	switch {
	case !hasCalls:
		return messages
	case isMistral(e) || !caps.Use(exchange.AnyCallID):
		return exchange.ShortenCallIDs(messages)
	case isClaude(e):
		return exchange.NormalizeCallIDs(messages, exchange.IsPlainCallID)
	default:
		return exchange.NormalizeCallIDs(messages, func(id string) bool {
			return id != "" && utf8.RuneCountInString(id) <= 40 && !strings.Contains(id, "\n")
		})
	}
}

// separateResults inserts an assistant message wherever a user message directly follows a tool message, if
// the server rejects that order.
func separateResults(e config.Endpoint, messages []message, caps *exchange.Capabilities) []message {
	for i := len(messages) - 1; i > 0; i-- {
		if messages[i].Role == "user" && messages[i-1].Role == "tool" && (isMistral(e) || !caps.Use(exchange.UserAfterTool)) {
			messages = slices.Insert(messages, i, message{Role: "assistant", Content: "I have the results."})
		}
	}
	return messages
}

// dropRejectedPDFs replaces PDFs with notes if the server is known to reject them. PDFs count as an
// optional feature only in a request that also has images, because the harness would drop the images along
// with them. If a request with only PDFs is rejected, the error reaches the harness, which tells the user.
func dropRejectedPDFs(messages []model.Message, caps *exchange.Capabilities) []model.Message {
	isPDF := func(file media.File) bool { return !exchange.IsImage(file) }
	has := func(kind func(media.File) bool) bool {
		return slices.ContainsFunc(messages, func(m model.Message) bool { return slices.ContainsFunc(m.Media, kind) })
	}
	if !caps.Rejects(exchange.PDFs) {
		if has(isPDF) && has(exchange.IsImage) {
			caps.Use(exchange.PDFs)
		}
		return messages
	}
	messages = slices.Clone(messages)
	for i, m := range messages {
		for _, file := range m.Media {
			if isPDF(file) {
				m.Text = strings.TrimLeft(fmt.Sprintf("%s\n\n[%s is left out: this server takes no PDFs]", m.Text, file.Name), "\n")
			}
		}
		m.Media = slices.DeleteFunc(slices.Clone(m.Media), isPDF)
		messages[i] = m
	}
	return messages
}

// addReasoning gives out the reasoning of m, and reports whether it added any field. Some servers
// require reasoning_content on every message with calls, even on one that another model wrote.
func addReasoning(out *message, e config.Endpoint, m model.Message, caps *exchange.Capabilities) bool {
	replayed := replayReasoning(out, m)
	hasField := out.ReasoningContent != nil
	switch {
	case len(m.Calls) == 0, hasField && *out.ReasoningContent != "":
	case isKimi(e) && (!replayed || hasField), !caps.Use(exchange.CallsWithoutReasoning):
		var text string
		if replayed {
			text = m.Reasoning[0].Text
		}
		// Kimi treats an empty field as missing.
		out.ReasoningContent = new(cmp.Or(text, "I will use a tool."))
	case !replayed && strings.HasPrefix(e.ID, "deepseek-"):
		out.ReasoningContent = new("")
	}
	return replayed || out.ReasoningContent != nil
}
