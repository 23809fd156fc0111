package chat

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"agent/internal/model/exchange"
)

func TestARequestIsWhatTheSDKWouldSend(t *testing.T) {
	e := endpoint("https://api.openai.com/v1")
	e.Effort, e.MaxOutput, e.Temperature = "low", 100, new(0.5)
	req := conversation(t)
	req.Session = "session"
	ours := buildRequest(e, req, exchange.NewCapabilities(e, 0))
	ours.MaxTokens = 200 // A real request has only one of the two limits.

	type parts = []openai.ChatCompletionContentPartUnionParam
	image := openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: exchange.DataURL(picture(t))})
	pdf := openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{
		Filename: openai.String("a.pdf"), FileData: openai.String(exchange.DataURL(req.Messages[0].Media[0])),
	})
	var calls openai.ChatCompletionAssistantMessageParam
	for _, id := range []string{"a", "b"} {
		calls.ToolCalls = append(calls.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: id, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: "read", Arguments: "{}"},
		}})
	}
	var schema shared.FunctionParameters
	decode(t, req.Tools[0].Schema, &schema)
	theirs := openai.ChatCompletionNewParams{
		Model: e.ID, MaxTokens: openai.Int(200), MaxCompletionTokens: openai.Int(100), Temperature: openai.Float(0.5),
		PromptCacheKey: openai.String("session"), ReasoningEffort: shared.ReasoningEffortLow,
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		Tools: []openai.ChatCompletionToolUnionParam{
			openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{Name: "read", Description: openai.String("Reads."), Parameters: schema}),
		},
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage("Be brief."),
			openai.UserMessage(parts{pdf}),
			{OfAssistant: &calls},
			openai.ToolMessage("The result follows in the next user message.", "a"),
			openai.ToolMessage("text", "b"),
			openai.UserMessage(parts{openai.TextContentPart("a.png, from the tool call a:"), image}),
			openai.AssistantMessage("Seen."),
			openai.UserMessage(parts{openai.TextContentPart("And this?"), image}),
		},
	}
	theirs.SetExtraFields(object{"stream": true})

	asJSON := func(value any) (plain any) {
		data, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		decode(t, data, &plain)
		return plain
	}
	if got, want := asJSON(ours), asJSON(theirs); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
