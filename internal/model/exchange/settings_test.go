package exchange_test

import (
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/modeltest"
)

func (a api) body(t *testing.T, req model.Request, change func(*config.Endpoint)) string {
	t.Helper()
	server := modeltest.Serve(t, modeltest.Says("ok"))
	e := a.endpoint(server.Root)
	change(&e)
	ask(t, a.open(e), req)
	return string(server.Requests()[0].Body)
}

func TestEffort(t *testing.T) {
	for _, c := range []struct {
		api                              api
		id, levels, effort, want, absent string
	}{
		{messagesAPI, "claude-opus-5", "low medium high xhigh max", "", `"summarized"`, "effort"},
		{messagesAPI, "claude-opus-5", "low medium high xhigh max", "max", `"effort":"max"`, "budget"},
		{messagesAPI, "claude-fable-5", "low medium high xhigh max", "off", `"effort":"low"`, "thinking"},
		{messagesAPI, "claude-opus-5-5", "", "high", `"adaptive"`, "budget"},
		{messagesAPI, "claude-opus-4-5-20251101", "low medium high", "max", `"budget_tokens":24000`, "adaptive"},
		{messagesAPI, "claude-sonnet-4-20250514", "", "", `"budget_tokens":8192`, "effort"},
		{messagesAPI, "claude-haiku-4-5", "", "off", `"max_tokens":32000`, "thinking"},
		{responsesAPI, "gpt-5", "minimal low medium high", "", `"summary":"auto"`, "effort"},
		{responsesAPI, "gpt-5", "minimal low medium high", "off", `"effort":"minimal"`, "none"},
		{responsesAPI, "gpt-5.2", "minimal low medium high", "off", `"effort":"none"`, "minimal"},
		{responsesAPI, "gpt-5.2-codex", "minimal low medium high", "off", `"effort":"low"`, "minimal"},
		{responsesAPI, "gpt-5.5-pro", "medium high xhigh", "off", `"effort":"medium"`, "none"},
		{chatAPI, "openai/gpt-5.4-mini", "low medium high", "off", `"reasoning_effort":"none"`, "low"},
		{responsesAPI, "gpt-5.5", "low medium high xhigh", "max", `"effort":"xhigh"`, `"store":true`},
		{geminiAPI, "gemini-3-pro-preview", "low high", "medium", `"thinkingLevel":"HIGH"`, "Budget"},
		{geminiAPI, "gemini-3-pro-preview", "low high", "", `"includeThoughts":true`, "Level"},
		{geminiAPI, "gemini-2.5-flash", "", "off", `"thinkingBudget":0`, "includeThoughts"},
		{geminiAPI, "gemini-2.5-pro", "", "off", `"thinkingBudget":128`, "Level"},
		{chatAPI, "m", "", "off", `"reasoning_effort":"none"`, "enabled"},
		{chatAPI, "m", "low medium high", "max", `"reasoning_effort":"high"`, "enabled"},
	} {
		body := c.api.body(t, hello, func(e *config.Endpoint) {
			e.ID, e.Levels, e.Effort, e.MaxOutput = c.id, strings.Fields(c.levels), c.effort, 32000
		})
		if !strings.Contains(body, c.want) || strings.Contains(body, c.absent) {
			t.Errorf("%s at %q: want %s and no %s in %s", c.id, c.effort, c.want, c.absent, body)
		}
	}
}

func TestNothingIsSaidOfReasoningWithoutCause(t *testing.T) {
	forEach(t, func(t *testing.T, a api) {
		for effort, reasons := range map[string]*bool{"": nil, "high": new(false)} {
			body := a.body(t, hello, func(e *config.Endpoint) { e.ID, e.Effort, e.Reasons = "local", effort, reasons })
			if strings.Contains(body, "reasoning") || strings.Contains(body, "thinking") || strings.Contains(body, "effort") {
				t.Errorf("sent %s", body)
			}
		}
	})
}

func TestCaching(t *testing.T) {
	req := foreign(t)
	req.Session = "s1"
	inOrder(t, responsesAPI.body(t, req, func(*config.Endpoint) {}), `"prompt_cache_key":"s1"`)
	for _, c := range []struct {
		api          api
		provider, id string
		breakpoints  int
	}{
		{messagesAPI, "anthropic", "claude-opus-5", 3},
		{chatAPI, "openrouter", "anthropic/claude-opus-5", 2},
		{chatAPI, "openrouter", "qwen/qwen3", 0},
		{chatAPI, "compat", "claude-opus-5", 0},
	} {
		for _, length := range []int{4, 5, 7} {
			part := req
			part.Messages = req.Messages[:length]
			body := c.api.body(t, part, func(e *config.Endpoint) { e.Provider, e.ID = c.provider, c.id })
			if strings.Count(body, "cache_control") != c.breakpoints {
				t.Errorf("want %d breakpoints in %s", c.breakpoints, body)
			}
		}
	}
}

func TestCacheWritesAndCost(t *testing.T) {
	m, _ := messagesAPI.scripted(t, modeltest.Then(modeltest.Step{Text: "ok", Usage: &modeltest.Usage{Input: 30, Output: 7, Cached: 20, Written: 6}}))
	if u := ask(t, m, hello).Usage; u.InputTokens != 30 || u.CacheWriteTokens != 6 || u.Cost != 0 {
		t.Errorf("got %+v", u)
	}
	e, _ := chatAPI.canned(t, 200, `data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":30,"cost":0.25,"prompt_tokens_details":{"cache_write_tokens":6}}}`)
	if u := ask(t, chatAPI.open(e), hello).Usage; u.InputTokens != 30 || u.CacheWriteTokens != 6 || u.Cost != 0.25 {
		t.Errorf("got %+v", u)
	}
}

func TestAnotherModelsCallsSuitEachServer(t *testing.T) {
	body := func(a api, id string) string {
		return a.body(t, foreign(t), func(e *config.Endpoint) { e.ID = id })
	}
	inOrder(t, body(chatAPI, "deepseek-reasoner"), `"reasoning_content":""`)
	inOrder(t, body(chatAPI, "devstral"), `"tool"`, "I have the results.", "Go on.")
	for _, a := range []api{chatAPI, geminiAPI} {
		if got := body(a, "gemini-3-pro-preview"); strings.Count(got, `"skip_thought_signature_validator"`) != 2 {
			t.Errorf("want a placeholder for each of two replies in %s", got)
		}
	}
	if got := body(messagesAPI, "claude-haiku-4-5"); strings.Contains(got, "budget_tokens") {
		t.Errorf("thinking starts in mid-turn in %s", got)
	}
}
