package modeltest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

var samples = map[API]sample{Chat: chatSample, Anthropic: anthropicSample, Responses: responsesSample, Gemini: geminiSample}

func TestEveryAPIIsReadAlike(t *testing.T) {
	const want = `key [read] system:Be brief.::0,0:[]: user:hi::1,1:[]: assistant::hmm:0,0:[{a read {"n":1}} {b grep {}}]: tool:one::0,0:[]:a tool:two::0,0:[]:b`
	for api, s := range samples {
		server := Serve(t, Says("hello"))
		if _, _, err := s.send(server); err != nil {
			t.Fatal(err)
		}
		req := server.Requests()[0]
		got := fmt.Sprint(req.Key, " ", req.Tools)
		for _, m := range req.Messages {
			got += fmt.Sprintf(" %s:%s:%s:%d,%d:%v:%s", m.Role, m.Text, m.Reasoning, len(m.Images), len(m.PDFs), m.Calls, m.CallID)
		}
		if req.API != api || got != want {
			t.Errorf("%s was read as %s: %s", api, req.API, got)
		}
	}
}

func TestEachAPIEndsInItsOwnWords(t *testing.T) {
	half := []Call{{Name: "read", Arguments: `{"path":"a`}}
	for name, c := range map[string]struct {
		step Step
		// want is for Chat, Anthropic, Responses and Gemini.
		want [4]string
	}{
		"text":      {Step{Text: "hi"}, [4]string{`"stop"`, `"end_turn"`, "response.completed", `"STOP"`}},
		"reasoning": {Step{Reasoning: "ab"}, [4]string{`"reasoning_content":"a"`, `"thinking":"a"`, "summary_text.delta", `"thought":true`}},
		"half call": {Step{Calls: half}, [4]string{`"finish_reason":"tool_calls"`, `"stop_reason":"tool_use"`, "arguments.done", "MALFORMED_FUNCTION_CALL"}},
		"length":    {Step{Calls: half, Finish: "length"}, [4]string{`"length"`, `"max_tokens"`, `"max_output_tokens"`, `"MAX_TOKENS"`}},
		"usage":     {Step{Usage: &Usage{Input: 10, Cached: 3, Written: 2}}, [4]string{`"prompt_tokens":10`, `"input_tokens":5`, `"input_tokens":10`, `"promptTokenCount":10`}},
		"error":     {Step{Status: 429, Message: "wait"}, [4]string{`"wait"`, "rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED"}},
		"late":      {Step{Text: "hi", Status: 500, Late: true}, [4]string{`data: {"error"`, "event: error", "event: error", `data: {"error"`}},
	} {
		for i, api := range []API{Chat, Anthropic, Responses, Gemini} {
			cut := c.step
			cut.Cut, cut.Status = true, 0
			server := Serve(t, Then(c.step).Then(cut))
			if _, body, err := samples[api].send(server); err != nil || !strings.Contains(body, c.want[i]) {
				t.Errorf("%s, %s: no %s in %s (%v)", api, name, c.want[i], body, err)
			}
			end := []string{"[DONE]", "message_delta", "total_tokens", "finishReason"}[i]
			if _, body, err := samples[api].send(server); err != nil || strings.Contains(body, end) {
				t.Errorf("%s, %s: the cut stream has an end: %s (%v)", api, name, body, err)
			}
		}
	}
}

func TestAnswersRequestsSideBySide(t *testing.T) {
	const rounds = 4
	var arrived, clients sync.WaitGroup
	arrived.Add(rounds * len(samples))
	server := Serve(t, Answers(func(r Request) Step {
		arrived.Done()
		arrived.Wait()
		return Step{Reasoning: r.Model, Calls: []Call{{Name: "for_" + string(r.API), Arguments: "{}"}}}
	}))
	for range rounds {
		for api, s := range samples {
			clients.Go(func() {
				if _, body, err := s.send(server); err != nil || !strings.Contains(body, "for_"+string(api)) {
					t.Errorf("%s got %s, %v", api, body, err)
				}
			})
		}
	}
	clients.Wait()
	if got := len(server.Requests()); got != rounds*len(samples) {
		t.Errorf("%d requests are listed", got)
	}
}
