package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// The functions here reshape a conversation for a server that would refuse it. They
// go by the model's name where that is known to matter, and by earlier refusals.

func fitCallIDs(e config.Endpoint, messages []model.Message, terms *exchange.Terms) []model.Message {
	hasCalls := slices.ContainsFunc(messages, func(m model.Message) bool { return len(m.Calls) > 0 })
	switch {
	case !hasCalls:
		return messages
	case isMistral(e) || !terms.Use(exchange.AnyCallID):
		return exchange.ShortenCallIDs(messages)
	case isClaude(e):
		return exchange.FitCallIDs(messages, exchange.PlainCallID)
	default:
		return exchange.FitCallIDs(messages, `^.{1,40}$`)
	}
}

// answerResults puts a reply between a tool's message and the user's, for a server
// that refuses the one straight after the other.
func answerResults(e config.Endpoint, messages []messageParam, terms *exchange.Terms) []messageParam {
	for i := len(messages) - 1; i > 0; i-- {
		if messages[i].OfUser != nil && messages[i-1].OfTool != nil && (isMistral(e) || !terms.Use(exchange.UserAfterTool)) {
			messages = slices.Insert(messages, i, openai.AssistantMessage("I have the results."))
		}
	}
	return messages
}

// fitPDFs replaces PDFs with notes for a server that takes none. That is learnt only
// from a request that has images too, since the harness would give up the images with
// the PDFs. A refusal of PDFs alone reaches the harness, which tells the user.
func fitPDFs(messages []model.Message, terms *exchange.Terms) []model.Message {
	isPDF := func(file media.File) bool { return !exchange.IsImage(file) }
	has := func(kind func(media.File) bool) bool {
		return slices.ContainsFunc(messages, func(m model.Message) bool { return slices.ContainsFunc(m.Media, kind) })
	}
	if !terms.Refuses(exchange.PDFs) {
		if has(isPDF) && has(exchange.IsImage) {
			terms.Use(exchange.PDFs)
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

// reasoningFields returns the fields that give an assistant message's reasoning back,
// or nil. Some servers want reasoning_content beside every call, another model's too.
func reasoningFields(e config.Endpoint, m model.Message, terms *exchange.Terms) object {
	fields := replay(m.Reasoning, m.Text)
	content, hasField := fields[inReasoningContent]
	if len(m.Calls) == 0 || hasField && content != "" {
		return fields
	}
	if isKimi(e) && (fields == nil || hasField) || !terms.Use(exchange.CallsWithoutReasoning) {
		var text string
		if fields == nil {
			fields = object{}
		} else {
			text = m.Reasoning[0].Text
		}
		// Kimi takes an empty field for a missing one.
		fields[inReasoningContent] = cmp.Or(text, "I will use a tool.")
	}
	if fields == nil && strings.HasPrefix(e.ID, "deepseek-") {
		return object{inReasoningContent: ""}
	}
	return fields
}
