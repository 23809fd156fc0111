package anthropic

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

type blockParam = sdk.ContentBlockParamUnion

// message is a user or an assistant message. It has at least one block.
type message struct {
	assistant bool
	blocks    []blockParam
}

func buildRequest(e config.Endpoint, req model.Request, caps *exchange.Capabilities) sdk.MessageNewParams {
	params := sdk.MessageNewParams{Model: e.ID}
	if !exchange.IsBlank(req.System) {
		params.System = []sdk.TextBlockParam{{Text: req.System}}
	}
	tools := req.Tools
	if len(tools) == 0 {
		// The API requires that the tools called in the history be declared, even if none may be used now.
		tools = calledTools(req.Messages)
		if len(tools) > 0 {
			none := sdk.NewToolChoiceNoneParam()
			params.ToolChoice.OfNone = &none
		}
	}
	for _, tool := range tools {
		declared := sdk.ToolParam{Name: tool.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema)}
		if tool.Description != "" {
			declared.Description = sdk.String(tool.Description)
		}
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &declared})
	}
	history := messages(exchange.NormalizeCallIDs(req.Messages, exchange.IsPlainCallID))
	setThinking(&params, e, history, caps)
	setTemperature(&params, e, caps)
	if caps.Use(exchange.CacheControl) {
		markForCache(params.System, history)
	}
	for _, m := range history {
		wrap := sdk.NewUserMessage
		if m.assistant {
			wrap = sdk.NewAssistantMessage
		}
		params.Messages = append(params.Messages, wrap(m.blocks...))
	}
	return params
}

func calledTools(history []model.Message) (tools []model.Tool) {
	for _, m := range history {
		for _, call := range m.Calls {
			if !slices.ContainsFunc(tools, func(tool model.Tool) bool { return tool.Name == call.Name }) {
				tools = append(tools, model.Tool{Name: call.Name, Schema: []byte(`{"properties":{},"type":"object"}`)})
			}
		}
	}
	return tools
}

// messages converts the history and merges adjacent messages of the same role. So a reply's tool results
// and the user's next text become one message.
func messages(history []model.Message) (out []message) {
	for _, m := range history {
		var next message
		switch m.Role {
		case model.User:
			next.blocks = exchange.Content(m, sdk.NewTextBlock, fileBlock)
		case model.Assistant:
			next.assistant, next.blocks = true, reply(m)
		case model.ToolResult:
			result := sdk.ToolResultBlockParam{ToolUseID: m.CallID}
			if m.Failed {
				result.IsError = sdk.Bool(true)
			}
			for _, b := range exchange.Content(m, sdk.NewTextBlock, fileBlock) {
				result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage, OfDocument: b.OfDocument})
			}
			next.blocks = []blockParam{{OfToolResult: &result}}
		}
		if last := len(out) - 1; last >= 0 && out[last].assistant == next.assistant {
			out[last].blocks = append(out[last].blocks, next.blocks...)
		} else if len(next.blocks) > 0 {
			out = append(out, next)
		}
	}
	return out
}

func fileBlock(file media.File) blockParam {
	data := base64.StdEncoding.EncodeToString(file.Data)
	if exchange.IsImage(file) {
		return sdk.NewImageBlockBase64(file.Type, data)
	}
	return sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: data})
}

func reply(m model.Message) (blocks []blockParam) {
	for _, part := range exchange.Split(config.MessagesAPI, m) {
		switch part.Kind {
		case exchange.Text:
			blocks = append(blocks, sdk.NewTextBlock(part.Text))
		case exchange.Call:
			blocks = append(blocks, sdk.NewToolUseBlock(part.Call.ID, part.Call.Arguments, part.Call.Name))
		case exchange.Reasoning:
			var s thinkingData
			_ = json.Unmarshal(part.Native, &s)
			if s.Redacted != "" {
				blocks = append(blocks, sdk.NewRedactedThinkingBlock(s.Redacted))
			} else {
				blocks = append(blocks, sdk.NewThinkingBlock(s.Signature, part.Text))
			}
		}
	}
	return blocks
}

// markForCache sets up to three of the four cache breakpoints that the API allows: after the system
// prompt, at the end (to write the cache), and where the previous request ended (to read it). The last is
// needed because the server looks back only 20 blocks, and a round with many calls is longer.
func markForCache(system []sdk.TextBlockParam, messages []message) {
	if len(system) > 0 {
		system[0].CacheControl = sdk.NewCacheControlEphemeralParam()
	}
	for i := len(messages) - 1; i >= max(len(messages)-3, 0); i-- {
		if m := messages[i]; !m.assistant {
			*m.blocks[len(m.blocks)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
		}
	}
}
