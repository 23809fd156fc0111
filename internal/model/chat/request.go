package chat

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
)

type (
	messageParam = openai.ChatCompletionMessageParamUnion
	partParam    = openai.ChatCompletionContentPartUnionParam
)

// buildRequest gives the same bytes for the same history, so that a server can
// reuse the prefix of the round before.
func buildRequest(e config.Endpoint, req model.Request) (openai.ChatCompletionNewParams, error) {
	params := openai.ChatCompletionNewParams{
		Model:         e.ID,
		Messages:      messages(e.Name, req),
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, tool := range req.Tools {
		// The values stay raw to keep the order of the properties, which is the
		// order in which a model writes them.
		var schema map[string]json.RawMessage
		if err := json.Unmarshal(tool.Schema, &schema); err != nil {
			return params, fmt.Errorf("the schema of the tool %s is not a JSON object: %w", tool.Name, err)
		}
		parameters := shared.FunctionParameters{"properties": struct{}{}}
		for key, value := range schema {
			parameters[key] = value
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name:        tool.Name,
			Description: openai.String(tool.Description),
			Parameters:  parameters,
		}))
	}
	return params, nil
}

func messages(name string, req model.Request) []messageParam {
	var out []messageParam
	if !blank(req.System) {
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
			out = append(out, assistantMessage(name, m))
		case model.ToolResult:
			if blank(m.Text) && len(m.Media) > 0 {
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
	return out
}

// userMessage uses a plain string when it can: not every server takes parts.
func userMessage(m model.Message) messageParam {
	if len(m.Media) == 0 {
		return openai.UserMessage(m.Text)
	}
	var parts []partParam
	if !blank(m.Text) {
		parts = append(parts, openai.TextContentPart(m.Text))
	}
	for _, file := range m.Media {
		parts = append(parts, filePart(file))
	}
	return openai.UserMessage(parts)
}

func filePart(file media.File) partParam {
	url := "data:" + file.Type + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
	if strings.HasPrefix(file.Type, "image/") {
		return openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: url})
	}
	return openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{
		Filename: openai.String(cmp.Or(file.Name, "document.pdf")),
		FileData: openai.String(url),
	})
}

func assistantMessage(name string, m model.Message) messageParam {
	var out openai.ChatCompletionAssistantMessageParam
	if !blank(m.Text) {
		out.Content.OfString = openai.String(m.Text)
	}
	for _, call := range m.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Arguments)},
		}
		var data callData
		if json.Unmarshal(call.Data, &data) == nil && data.Model == name {
			function.SetExtraFields(map[string]any{"extra_content": data.Extra})
		}
		out.ToolCalls = append(out.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	if field := replay(m.Reasoning, m.Text); field != nil {
		out.SetExtraFields(field)
	}
	return messageParam{OfAssistant: &out}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
