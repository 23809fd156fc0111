package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

// buildRequest always encodes the same history as the same bytes, so that the server's prompt cache
// matches the previous request.
func buildRequest(e config.Endpoint, req model.Request, caps *exchange.Capabilities) request {
	out := request{Model: e.ID, Messages: messages(e, req, caps), Stream: true}
	setOptions(&out, e, req.Session, caps)
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Function: function(t)})
	}
	return out
}

func messages(e config.Endpoint, req model.Request, caps *exchange.Capabilities) []message {
	history := dropRejectedPDFs(normalizeCallIDs(e, req.Messages, caps), caps)
	out := make([]message, 0, 1+len(history))
	if !exchange.IsBlank(req.System) {
		out = append(out, message{Role: "system", Content: req.System})
	}
	// A tool message can hold only text, and nothing may come between the results of one reply. So the
	// results' files are sent in a user message after the last result.
	var files []part
	for i, m := range history {
		switch m.Role {
		case model.User:
			out = append(out, userMessage(m))
		case model.Assistant:
			out = append(out, assistantMessage(e, m, caps))
		case model.ToolResult:
			if exchange.IsBlank(m.Text) && len(m.Media) > 0 {
				m.Text = "The result follows in the next user message."
			}
			out = append(out, message{Role: "tool", Content: m.Text, CallID: m.CallID})
			for _, file := range m.Media {
				files = append(files, textPart(fmt.Sprintf("%s, from the tool call %s:", file.Name, m.CallID)), filePart(file))
			}
			if len(files) > 0 && (i+1 == len(history) || history[i+1].Role != model.ToolResult) {
				out, files = append(out, message{Role: "user", Content: files}), nil
			}
		}
	}
	out = separateResults(e, out, caps)
	if viaOpenRouter(e) && isClaude(e) && caps.Use(exchange.CacheControl) {
		markForCache(out)
	}
	return out
}

// userMessage uses a plain string when it can, because not every server accepts content parts.
func userMessage(m model.Message) message {
	if len(m.Media) == 0 {
		return message{Role: "user", Content: m.Text}
	}
	return message{Role: "user", Content: exchange.Content(m, textPart, filePart)}
}

func filePart(file media.File) part {
	url := exchange.DataURL(file)
	if exchange.IsImage(file) {
		return part{Type: "image_url", Image: object{"url": url}}
	}
	return part{Type: "file", File: object{"filename": cmp.Or(file.Name, "document.pdf"), "file_data": url}}
}

func assistantMessage(e config.Endpoint, m model.Message, caps *exchange.Capabilities) message {
	out := message{Role: "assistant"}
	if !exchange.IsBlank(m.Text) {
		out.Content = m.Text
	}
	for i, call := range m.Calls {
		sent := toolCall{Type: "function", ID: call.ID, Function: functionCall{Name: call.Name, Arguments: string(call.Arguments)}}
		var data callData
		if len(call.Data) > 0 && json.Unmarshal(call.Data, &data) == nil && data.Model == e.Name && caps.Use(exchange.CallSignatures) {
			sent.Extra = data.Extra
		} else if i == 0 && strings.HasPrefix(e.ID, "gemini-3") && caps.Use(exchange.CallSignatures) {
			sent.Extra = json.RawMessage(`{"google":{"thought_signature":"` + exchange.NoSignature + `"}}`)
		}
		out.Calls = append(out.Calls, sent)
	}
	withReasoning := out
	if addReasoning(&withReasoning, e, m, caps) && caps.Use(exchange.ReplayedReasoning) {
		return withReasoning
	}
	return out
}
