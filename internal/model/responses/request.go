package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

type itemParam = sdk.ResponseInputItemUnionParam

func buildRequest(e config.Endpoint, req model.Request, caps *exchange.Capabilities) sdk.ResponseNewParams {
	params := sdk.ResponseNewParams{Model: e.ID, Store: param.NewOpt(false)}
	if !exchange.IsBlank(req.System) {
		params.Instructions = param.NewOpt(req.System)
	}
	if req.Session != "" && caps.Use(exchange.CacheKey) {
		params.PromptCacheKey = param.NewOpt(req.Session)
	}
	if limit := caps.Limit(e.MaxOutput); limit > 0 && caps.Use(exchange.MaxOutputTokens) {
		params.MaxOutputTokens = param.NewOpt(int64(limit))
	}
	if temperature := caps.Temperature(); temperature != nil {
		params.Temperature = param.NewOpt(*temperature)
	}
	params.Reasoning.Effort = shared.ReasoningEffort(caps.Level(e))
	if exchange.Reasons(e) && caps.Use(exchange.Thinking) {
		params.Include = []sdk.ResponseIncludable{sdk.ResponseIncludableReasoningEncryptedContent}
		if caps.Use(exchange.ReasoningSummary) {
			params.Reasoning.Summary = shared.ReasoningSummaryAuto
		}
	}
	for _, tool := range req.Tools {
		// Strict is the default, and makes every optional property a required one.
		// The SDK's type is overridden because it cannot hold a schema as raw JSON.
		function := param.Override[sdk.FunctionToolParam](map[string]any{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false,
		})
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfFunction: &function})
	}
	items := &params.Input.OfInputItemList
	for _, m := range exchange.NormalizeCallIDs(req.Messages, exchange.IsPlainCallID) {
		switch m.Role {
		case model.User:
			*items = append(*items, userItem(m))
		case model.Assistant:
			*items = append(*items, replyItems(m)...)
		case model.ToolResult:
			*items = append(*items, resultItem(m))
		}
	}
	return params
}

func content(m model.Message) sdk.ResponseInputMessageContentListParam {
	return exchange.Content(m, sdk.ResponseInputContentParamOfInputText, filePart)
}

func filePart(file media.File) (part sdk.ResponseInputContentUnionParam) {
	if url := param.NewOpt(exchange.DataURL(file)); exchange.IsImage(file) {
		part.OfInputImage = &sdk.ResponseInputImageParam{ImageURL: url, Detail: sdk.ResponseInputImageDetailAuto}
	} else {
		part.OfInputFile = &sdk.ResponseInputFileParam{FileData: url, Filename: param.NewOpt(cmp.Or(file.Name, "document.pdf"))}
	}
	return part
}

func userItem(m model.Message) itemParam {
	item := sdk.ResponseInputItemParamOfMessage(content(m), sdk.EasyInputMessageRoleUser)
	item.OfMessage.Type = sdk.EasyInputMessageTypeMessage
	return item
}

// resultItem uses a plain string when it can, because not every server accepts content parts.
func resultItem(m model.Message) itemParam {
	result := sdk.ResponseInputItemFunctionCallOutputParam{CallID: param.NewOpt(m.CallID)}
	if len(m.Media) == 0 {
		result.Output.OfString = param.NewOpt(m.Text)
	} else {
		// A result's parts have the same JSON as a user message's, though the SDK has other types for
		// them.
		result.SetExtraFields(map[string]any{"output": content(m)})
	}
	return itemParam{OfFunctionCallOutput: &result}
}

// replyItems converts an assistant message. OpenAI requires that a reasoning item be followed by the item
// that it led to, and that an item with an ID be preceded by its reasoning.
func replyItems(m model.Message) (items []itemParam) {
	parts := exchange.Split(config.ResponsesAPI, m)
	for len(parts) > 0 && parts[len(parts)-1].Kind == exchange.Reasoning {
		parts = parts[:len(parts)-1]
	}
	var reasoned bool
	for _, part := range parts {
		var label itemLabel
		_ = json.Unmarshal(part.Native, &label)
		if !reasoned {
			label.ID = ""
		}
		switch part.Kind {
		case exchange.Reasoning:
			reasoning := param.Override[sdk.ResponseReasoningItemParam](part.Native)
			items, reasoned = append(items, itemParam{OfReasoning: &reasoning}), true
		case exchange.Text:
			text := sdk.ResponseOutputTextParam{Text: strings.TrimPrefix(part.Text, separator), Annotations: []sdk.ResponseOutputTextAnnotationUnionParam{}}
			message := sdk.ResponseOutputMessageParam{
				ID: label.ID, Phase: sdk.ResponseOutputMessagePhase(label.Phase), Status: sdk.ResponseOutputMessageStatusCompleted,
				Content: []sdk.ResponseOutputMessageContentUnionParam{{OfOutputText: &text}},
			}
			if label.ID == "" {
				message.SetExtraFields(map[string]any{"id": param.Omit})
			}
			items = append(items, itemParam{OfOutputMessage: &message})
		case exchange.Call:
			item := sdk.ResponseInputItemParamOfFunctionCall(string(part.Call.Arguments), part.Call.ID, part.Call.Name)
			if label.ID != "" {
				item.OfFunctionCall.ID = param.NewOpt(label.ID)
			}
			items = append(items, item)
		}
	}
	return items
}
