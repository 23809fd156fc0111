package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
)

type itemParam = sdk.ResponseInputItemUnionParam

func buildRequest(e config.Endpoint, req model.Request, terms *exchange.Terms) (sdk.ResponseNewParams, error) {
	params := sdk.ResponseNewParams{Model: e.ID, Store: openai.Bool(false)}
	if !exchange.Blank(req.System) {
		params.Instructions = openai.String(req.System)
	}
	if req.Session != "" && terms.Use(exchange.CacheKey) {
		params.PromptCacheKey = openai.String(req.Session)
	}
	if limit := terms.Limit(e.MaxOutput); limit > 0 && terms.Use(exchange.MaxOutputTokens) {
		params.MaxOutputTokens = openai.Int(int64(limit))
	}
	if temperature := terms.Temperature(); temperature != nil {
		params.Temperature = openai.Float(*temperature)
	}
	params.Reasoning.Effort = shared.ReasoningEffort(terms.Level(e))
	if exchange.Reasons(e) && terms.Use(exchange.Thinking) {
		params.Include = []sdk.ResponseIncludable{sdk.ResponseIncludableReasoningEncryptedContent}
		params.Reasoning.Summary = shared.ReasoningSummaryAuto
	}
	for _, tool := range req.Tools {
		schema, err := exchange.Schema(tool)
		if err != nil {
			return params, err
		}
		// Strict is the default, and makes every optional property a required one.
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfFunction: &sdk.FunctionToolParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: schema, Strict: openai.Bool(false),
		}})
	}
	items := &params.Input.OfInputItemList
	for _, m := range exchange.FitCallIDs(req.Messages, exchange.PlainCallID) {
		switch m.Role {
		case model.User:
			*items = append(*items, userItem(m))
		case model.Assistant:
			*items = append(*items, replyItems(m)...)
		case model.ToolResult:
			*items = append(*items, resultItem(m))
		}
	}
	return params, nil
}

func content(m model.Message) (parts sdk.ResponseInputMessageContentListParam) {
	if !exchange.Blank(m.Text) {
		parts = append(parts, sdk.ResponseInputContentParamOfInputText(m.Text))
	}
	for _, file := range m.Media {
		var part sdk.ResponseInputContentUnionParam
		if url := openai.String(exchange.DataURL(file)); exchange.IsImage(file) {
			part.OfInputImage = &sdk.ResponseInputImageParam{ImageURL: url, Detail: sdk.ResponseInputImageDetailAuto}
		} else {
			part.OfInputFile = &sdk.ResponseInputFileParam{FileData: url, Filename: openai.String(cmp.Or(file.Name, "document.pdf"))}
		}
		parts = append(parts, part)
	}
	return parts
}

func userItem(m model.Message) itemParam {
	item := sdk.ResponseInputItemParamOfMessage(content(m), sdk.EasyInputMessageRoleUser)
	item.OfMessage.Type = sdk.EasyInputMessageTypeMessage
	return item
}

// resultItem uses a plain string when it can: not every server takes parts.
func resultItem(m model.Message) itemParam {
	result := sdk.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(m.CallID)}
	if len(m.Media) == 0 {
		result.Output.OfString = openai.String(m.Text)
	} else {
		// These parts have the shape of a user's, under other names in the SDK.
		result.SetExtraFields(map[string]any{"output": content(m)})
	}
	return itemParam{OfFunctionCallOutput: &result}
}

// replyItems keeps to OpenAI's pairing: reasoning needs the item that followed
// it, and an item with an ID needs the reasoning before it.
func replyItems(m model.Message) (items []itemParam) {
	parts := exchange.Split(config.ResponsesAPI, m)
	for len(parts) > 0 && parts[len(parts)-1].Kind == exchange.Thought {
		parts = parts[:len(parts)-1]
	}
	var reasoned bool
	for _, part := range parts {
		var own label
		if _ = json.Unmarshal(part.Native, &own); !reasoned {
			own.ID = ""
		}
		switch part.Kind {
		case exchange.Thought:
			reasoning := param.Override[sdk.ResponseReasoningItemParam](part.Native)
			items, reasoned = append(items, itemParam{OfReasoning: &reasoning}), true
		case exchange.Text:
			text := sdk.ResponseOutputTextParam{Text: strings.TrimPrefix(part.Text, gap), Annotations: []sdk.ResponseOutputTextAnnotationUnionParam{}}
			message := sdk.ResponseOutputMessageParam{
				ID: own.ID, Phase: sdk.ResponseOutputMessagePhase(own.Phase), Status: sdk.ResponseOutputMessageStatusCompleted,
				Content: []sdk.ResponseOutputMessageContentUnionParam{{OfOutputText: &text}},
			}
			if own.ID == "" {
				message.SetExtraFields(map[string]any{"id": param.Omit})
			}
			items = append(items, itemParam{OfOutputMessage: &message})
		case exchange.Call:
			item := sdk.ResponseInputItemParamOfFunctionCall(string(part.Call.Arguments), part.Call.ID, part.Call.Name)
			if own.ID != "" {
				item.OfFunctionCall.ID = openai.String(own.ID)
			}
			items = append(items, item)
		}
	}
	return items
}
