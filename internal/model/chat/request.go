package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

type (
	messageParam = openai.ChatCompletionMessageParamUnion
	partParam    = openai.ChatCompletionContentPartUnionParam
)

// buildRequest gives the same bytes for the same history, so that a server can
// reuse the prefix of the round before.
func buildRequest(e config.Endpoint, req model.Request, terms *exchange.Terms) (openai.ChatCompletionNewParams, error) {
	params := openai.ChatCompletionNewParams{Model: e.ID, Messages: messages(e, req, terms)}
	tune(&params, e, req.Session, terms)
	for _, tool := range req.Tools {
		parameters, err := exchange.Schema(tool)
		if err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name:        tool.Name,
			Description: openai.String(tool.Description),
			Parameters:  parameters,
		}))
	}
	return params, nil
}

func messages(e config.Endpoint, req model.Request, terms *exchange.Terms) []messageParam {
	req.Messages = fitPDFs(fitCallIDs(e, req.Messages, terms), terms)
	var out []messageParam
	if !exchange.Blank(req.System) {
		out = append(out, openai.SystemMessage(req.System))
	}
	// A tool message holds only text, and nothing may come between the results
	// of one reply. So their files follow the last of them, in a user message.
	var files []partParam
	for i, m := range req.Messages {
		switch m.Role {
		case model.User:
			out = append(out, userMessage(m))
		case model.Assistant:
			out = append(out, assistantMessage(e, m, terms))
		case model.ToolResult:
			if exchange.Blank(m.Text) && len(m.Media) > 0 {
				m.Text = "The result follows in the next user message."
			}
			out = append(out, openai.ToolMessage(m.Text, m.CallID))
			for _, file := range m.Media {
				files = append(files, openai.TextContentPart(fmt.Sprintf("%s, from the tool call %s:", file.Name, m.CallID)), filePart(file))
			}
			if len(files) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != model.ToolResult) {
				out, files = append(out, openai.UserMessage(files)), nil
			}
		}
	}
	out = answerResults(e, out, terms)
	if viaOpenRouter(e) && isClaude(e) && terms.Use(exchange.CacheControl) {
		markForCache(out)
	}
	return out
}

// userMessage uses a plain string when it can: not every server takes parts.
func userMessage(m model.Message) messageParam {
	if len(m.Media) == 0 {
		return openai.UserMessage(m.Text)
	}
	var parts []partParam
	if !exchange.Blank(m.Text) {
		parts = append(parts, openai.TextContentPart(m.Text))
	}
	for _, file := range m.Media {
		parts = append(parts, filePart(file))
	}
	return openai.UserMessage(parts)
}

func filePart(file media.File) partParam {
	url := exchange.DataURL(file)
	if exchange.IsImage(file) {
		return openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: url})
	}
	return openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{
		Filename: openai.String(cmp.Or(file.Name, "document.pdf")),
		FileData: openai.String(url),
	})
}

func assistantMessage(e config.Endpoint, m model.Message, terms *exchange.Terms) messageParam {
	var out openai.ChatCompletionAssistantMessageParam
	if !exchange.Blank(m.Text) {
		out.Content.OfString = openai.String(m.Text)
	}
	for i, call := range m.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Arguments)},
		}
		var data callData
		if json.Unmarshal(call.Data, &data) == nil && data.Model == e.Name && terms.Use(exchange.CallSignatures) {
			function.SetExtraFields(map[string]any{"extra_content": data.Extra})
		} else if i == 0 && strings.HasPrefix(e.ID, "gemini-3") && terms.Use(exchange.CallSignatures) {
			function.SetExtraFields(map[string]any{"extra_content": object{"google": object{"thought_signature": exchange.NoSignature}}})
		}
		out.ToolCalls = append(out.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	if fields := reasoningFields(e, m, terms); fields != nil && terms.Use(exchange.ReplayedReasoning) {
		out.SetExtraFields(fields)
	}
	return messageParam{OfAssistant: &out}
}
