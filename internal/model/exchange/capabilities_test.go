package exchange_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

var alwaysOK = modeltest.Answers(func(modeltest.Request) modeltest.Step { return modeltest.Step{Text: "ok"} })

// unique returns an endpoint whose name is new, since the process remembers
// refusals and a later server may get the same port.
func (a api) unique(root string) config.Endpoint {
	e := a.endpoint(root)
	e.Name += rand.Text()
	return e
}

func TestRefusedFieldsAreLeftOutAndRemembered(t *testing.T) {
	for _, c := range []struct {
		api                  api
		field, message, kept string
	}{
		{chatAPI, "stream_options", `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`, "temperature"},
		{chatAPI, "temperature", "invalid temperature: only 1 is allowed for this model", "stream_options"},
		{chatAPI, "reasoning_effort", "Model m does not support parameter reasoningEffort.", "temperature"},
		{chatAPI, "reasoning_effort", `"m" does not support thinking`, "reasoning_content"},
		{chatAPI, "max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", "max_completion_tokens"},
		{chatAPI, "reasoning_content", `{"detail":[{"loc":["messages",1,"reasoning_content"],"msg":"Extra inputs are not permitted","input":"The temperature is missing."}]}`, "temperature"},
		{responsesAPI, "prompt_cache_key", "Unknown parameter: 'prompt_cache_key'.", "effort"},
		{responsesAPI, "max_output_tokens", "Unsupported parameter: max_output_tokens", "effort"},
		{responsesAPI, "include", "Encrypted content is not supported with this model.", "effort"},
		{messagesAPI, "cache_control", "system.0.cache_control: Extra inputs are not permitted", "budget_tokens"},
		{messagesAPI, "budget_tokens", "thinking is not supported by this model", "cache_control"},
		{geminiAPI, "thinkingConfig", "Thinking is not supported by this model.", "temperature"},
	} {
		server := modeltest.Serve(t, modeltest.Script{}.Then(modeltest.Step{Text: "ok", Reasoning: "Hm."}).Says("ok").Says("ok").As(modeltest.Refusing(c.field, 422, c.message)))
		e := c.api.unique(server.Root)
		e.Effort, e.MaxOutput, e.Temperature = "high", 32000, new(0.5)
		req := model.Request{Session: "s", Messages: hello.Messages}
		for range 3 {
			req = after(t, req, ask(t, c.api.open(e), req))
		}
		if last := server.LastRequest(); len(server.Refusals()) != 1 || !last.Has(c.kept) {
			t.Errorf("%q: want one refusal and %s, got %d and %s", c.message, c.kept, len(server.Refusals()), last.Body)
		}
	}
}

func TestAWrongGuessIsNotRemembered(t *testing.T) {
	const message = "something near stream_options is wrong"
	server := modeltest.Serve(t, modeltest.Fails(400, message).Fails(400, message).Says("ok"))
	m := chatAPI.open(chatAPI.unique(server.Root))
	fails(t, m, hello, model.Permanent, message)
	ask(t, m, hello)
	if !server.LastRequest().Has("stream_options") {
		t.Error("the field is still left out")
	}
}

func TestARefusedEffortGivesWayToTheNearest(t *testing.T) {
	for _, c := range []struct{ effort, message, want string }{
		{"off", "Unsupported value: 'none' is not supported with the 'm' model. Supported values are: 'medium', and 'high'.", "medium"},
		{"off", "Reasoning is mandatory for this endpoint and cannot be disabled.", "low"},
		{"high", "Unsupported value: 'reasoning_effort' does not support 'high' with this model. Supported values are: 'medium'.", "medium"},
	} {
		server := modeltest.Serve(t, modeltest.Fails(400, c.message).Says("ok"))
		e := chatAPI.unique(server.Root)
		e.Effort = c.effort
		ask(t, chatAPI.open(e), hello)
		inOrder(t, string(server.LastRequest().Body), `"reasoning_effort":"`+c.want+`"`)
	}
}

func TestTheLimitFitsTheRoom(t *testing.T) {
	forEach(t, func(t *testing.T, a api) {
		server := modeltest.Serve(t, alwaysOK)
		e := a.endpoint(server.Root)
		e.MaxOutput = 32000
		for room, want := range map[int]int{0: 32000, 50000: 32000, 5000: 5000, 1200: 1200, 3: 256} {
			ask(t, a.open(e), model.Request{Messages: hello.Messages, Room: room})
			if got := server.LastRequest().Limit; got != want {
				t.Errorf("a room of %d gives the limit %d, want %d", room, got, want)
			}
		}
		e.MaxOutput = 0
		ask(t, a.open(e), model.Request{Messages: hello.Messages, Room: 5000})
		if got := server.LastRequest().Limit; (got != 0) != (a.name == config.MessagesAPI) {
			t.Errorf("with no maximum, the limit is %d", got)
		}
	})
}

func TestARefusedLimitIsLowered(t *testing.T) {
	const window = "This model's maximum context length is 100000 tokens. However, you requested "
	forEach(t, func(t *testing.T, a api) {
		for _, c := range []struct {
			message     string
			retry, next int
		}{
			{"input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000, decrease input length", 9968, 32000},
			{window + "122000 tokens (90000 in the messages, 32000 in the completion).", 9968, 32000},
			{window + "about 122,000 tokens (80000 of text input, 10000 of tool input, 32000 in the output).", 9968, 32000},
			{window + "32000 output tokens and your prompt contains at least 68001 input tokens, for a total of at least 100001 tokens.", 16000, 32000},
			{"max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022", 8192, 8192},
			{"max_tokens is too large: 32000. This model supports at most 16384 completion tokens, whereas you provided 32000.", 16384, 16384},
			{"Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192, 8192},
			{"`max_tokens` must be less than or equal to `8192`", 8192, 8192},
			{"it has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive)", 8192, 8192},
		} {
			server := modeltest.Serve(t, modeltest.Fails(400, c.message).Says("ok").Says("ok"))
			e := a.unique(server.Root)
			e.MaxOutput = 32000
			ask(t, a.open(e), hello)
			ask(t, a.open(e), hello)
			if got := server.Requests(); got[1].Limit != c.retry || got[2].Limit != c.next {
				t.Errorf("%q gives the limits %d and %d, want %d and %d", c.message, got[1].Limit, got[2].Limit, c.retry, c.next)
			}
		}
		m, _ := a.scripted(t, modeltest.Fails(400, "input length and `max_tokens` exceed context limit: 199900 + 8192 > 200000"))
		fails(t, m, hello, model.Overflow, "199900")
	})
}

func TestACreditThatKeepsShrinkingEndsInAFailure(t *testing.T) {
	m, server := chatAPI.scripted(t, modeltest.Script{}.As(func(req modeltest.Request) (int, string) {
		return modeltest.OpenRouter((req.Limit + 9999) % 10000)(req)
	}))
	fails(t, m, hello, model.Permanent, "out of quota or credit")
	if got := len(server.Requests()); got != 6 {
		t.Errorf("there were %d requests", got)
	}
}

func TestTemperature(t *testing.T) {
	for _, c := range []struct {
		api        api
		id, effort string
		sent       bool
	}{
		{chatAPI, "m", "", true},
		{geminiAPI, "gemini-2.5-flash", "", true},
		{responsesAPI, "local", "high", true},
		{responsesAPI, "gpt-5.2", "off", true},
		{responsesAPI, "gpt-5.2", "high", false},
		{messagesAPI, "claude-haiku-4-5", "off", true},
		{messagesAPI, "claude-haiku-4-5", "high", false},
		{messagesAPI, "claude-opus-5", "off", false},
	} {
		body := c.api.body(t, hello, func(e *config.Endpoint) { e.ID, e.Effort, e.Temperature = c.id, c.effort, new(0.0) })
		if strings.Contains(body, `"temperature":0`) != c.sent {
			t.Errorf("%s at %q sent %s", c.id, c.effort, body)
		}
	}
}

func TestAReplyWithNoAnswerIsNoError(t *testing.T) {
	forEach(t, func(t *testing.T, a api) {
		for _, step := range []modeltest.Step{{}, {Reasoning: "Hm."}, {Text: "\n\n"}, {Text: "<think>Hm.</think>\n"}} {
			m, _ := a.scripted(t, modeltest.Then(step))
			if reply := ask(t, m, hello); reply.Text != "" {
				t.Errorf("%+v gives %q", step, reply.Text)
			}
		}
	})
}

func TestAnAnnouncedCallIsOneCall(t *testing.T) {
	const (
		start = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"c","name":"f","input":`
		stop  = `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`
		done  = `{"type":"response.output_item.done","item":{"type":"function_call","id":"i","call_id":"c","name":"f","arguments":`
		end   = `{"type":"response.completed","response":{}}`
		parts = `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"functionCall":{"id":"c","name":"f","args":{}}},{"functionCall":`
	)
	for _, c := range []struct {
		api    api
		events []string
	}{
		{messagesAPI, []string{start + `{}}}`, start + `{"x":1}}}`, stop}},
		{messagesAPI, []string{start + `{"x":1}}}`, `{"type":"content_block_delta","index":0,"delta":{"partial_json":"{}"}}`, stop}},
		{responsesAPI, []string{done + `"{}"}}`, done + `"{\"x\":1}"}}`, end}},
		{responsesAPI, []string{`{"type":"response.function_call_arguments.delta","item_id":"i","delta":"{\"x\":1}"}`, done + `"{}"}}`, end}},
		{geminiAPI, []string{parts + `{"id":"c","name":"f","args":{"x":1}}}]}}]}`}},
		{geminiAPI, []string{parts + `{"args":{"x":1}}}]}}]}`}},
	} {
		e, _ := c.api.canned(t, 200, "data: "+strings.Join(c.events, "\n\ndata: "))
		reply, err := c.api.open(e).Stream(t.Context(), hello, func(transcript.Delta) {})
		if err != nil || len(reply.Calls) != 1 || string(reply.Calls[0].Arguments) != `{"x":1}` {
			t.Errorf("%s gives %+v, %v", c.events, reply.Calls, err)
		}
	}
}
