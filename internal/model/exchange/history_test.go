package exchange_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const properties = `{"z":{"$ref":"#/$defs/n"},"a":{"anyOf":[{"const":9007199254740993},{"type":"null"}]}}`

var read = []model.Tool{{Name: "read", Description: "Reads.", Schema: []byte(`{"type":"object","$defs":{"n":{}},"additionalProperties":false,"properties":` + properties + `}`)}}

// foreign is a history that another model left in the middle of a turn.
func foreign(t *testing.T) model.Request {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	files := []media.File{{Name: "a.png", Type: "image/png", Data: picture.Bytes()}, {Name: "a.pdf", Type: "application/pdf", Data: []byte("%PDF-1.4")}}
	call := func(id string) transcript.Call { return transcript.Call{ID: id, Name: "read", Arguments: []byte("{}")} }
	long := strings.Repeat("x", 100)
	return model.Request{System: "Be brief.", Tools: read, Messages: []model.Message{
		{Role: model.User, Media: files},
		{Role: model.Assistant, Calls: []transcript.Call{call("functions.read:0"), call(long + "1")}},
		{Role: model.ToolResult, CallID: "functions.read:0", Text: "files", Media: files},
		{Role: model.ToolResult, CallID: long + "1", Text: "no", Failed: true},
		{Role: model.User, Text: "Go on."},
		{Role: model.Assistant, Text: "Once more.", Calls: []transcript.Call{call(long + "2")}},
		{Role: model.ToolResult, CallID: long + "2", Text: "yes"},
	}}
}

func TestAnotherModelsHistory(t *testing.T) {
	test := func(t *testing.T, a api) {
		m, server := a.scripted(t, modeltest.Answers(func(modeltest.Request) modeltest.Step { return modeltest.Step{Text: "ok"} }))
		for _, length := range []int{4, 5, 7} {
			for _, tools := range [][]model.Tool{read, nil} {
				req := foreign(t)
				req.Messages, req.Tools = req.Messages[:length], tools
				ask(t, m, req)
			}
		}
		for _, req := range server.Requests() {
			var images, pdfs int
			for _, m := range req.Messages {
				images, pdfs = images+len(m.Images), pdfs+len(m.PDFs)
			}
			if images != 2 || pdfs != 2 {
				t.Errorf("%d images and %d PDFs in %s", images, pdfs, req.Body)
			}
		}
	}
	forEach(t, test)
	for id, a := range map[string]api{"gemini-2.5-flash": geminiAPI, "claude-opus-5": messagesAPI, "devstral": chatAPI, "deepseek-chat": chatAPI} {
		a.id = id
		t.Run(id, func(t *testing.T) { test(t, a) })
	}
}

func TestARoundOfCalls(t *testing.T) {
	forEach(t, func(t *testing.T, a api) {
		m, server := a.scripted(t, modeltest.Then(modeltest.Step{
			Reasoning: "Two files.", Text: "Reading.", Usage: &modeltest.Usage{Input: 30, Output: 7, Cached: 20},
			Calls: []modeltest.Call{{Name: "read", Arguments: `{"a":1,"z":"é"}`}, {Name: "read", Arguments: `{}`}},
		}).Then(modeltest.Step{Reasoning: "Enough.", Text: "Done."}).Then(modeltest.Step{Text: "Lo", Finish: "length"}))
		req := model.Request{System: "Be brief.", Tools: read, Messages: hello.Messages}
		reply := ask(t, m, req)
		if len(reply.Calls) != 2 || string(reply.Calls[0].Arguments) != `{"a":1,"z":"é"}` || reasoningOf(reply) != "Two files." ||
			reply.Text != "Reading." || reply.Truncated || reply.Usage != (transcript.Usage{InputTokens: 30, OutputTokens: 7, CachedTokens: 20}) {
			t.Fatalf("got %+v", reply)
		}
		for i := range reply.Calls {
			if reply.Calls[i].ID == "" {
				reply.Calls[i].ID = fmt.Sprint("c", i)
			}
		}
		req = after(t, req, reply)
		if !ask(t, m, after(t, req, ask(t, m, req))).Truncated {
			t.Error("the last reply is not truncated")
		}
		second, third := server.Requests()[1], server.Requests()[2]
		if got := second.Messages[2]; got.Reasoning != "Two files." || got.Text != "Reading." || len(got.Calls) != 2 {
			t.Errorf("the reply went back as %+v", got)
		}
		for _, want := range []string{properties, `"$defs":{"n":{}}`, `"additionalProperties":false`} {
			inOrder(t, string(second.Body), want)
		}

		// But for breakpoints, the later request is the earlier one with one piece put in.
		marks := regexp.MustCompile(`,?"cache_control":\{[^}]*\}`)
		earlier, later := marks.ReplaceAll(second.Body, nil), marks.ReplaceAll(third.Body, nil)
		var same int
		for same < len(earlier) && earlier[same] == later[same] {
			same++
		}
		if !bytes.HasSuffix(later, earlier[same:]) {
			t.Errorf("%s\ndoes not go on from\n%s", later, earlier)
		}
	})
}

func TestPartsGoBackInTheirOrder(t *testing.T) {
	start := func(i int, block string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block)
	}
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	for _, c := range []struct {
		api          api
		events, want []string
	}{
		{messagesAPI, []string{
			start(0, `{"type":"thinking","thinking":"T1","signature":"S1"}`), start(1, `{"type":"text","text":"é1"}`),
			start(2, `{"type":"tool_use","id":"C1","name":"read","input":{}}`), start(3, `{"type":"redacted_thinking","data":"S2"}`),
			start(4, `{"type":"text","text":"é2"}`), start(5, `{"type":"tool_use","id":"C2","name":"read","input":{}}`),
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`,
		}, []string{`"S1"`, `"é1"`, `"C1"`, `"S2"`, `"é2"`, `"C2"`}},
		{responsesAPI, []string{
			done(`{"type":"reasoning","id":"R1","summary":[],"encrypted_content":"S1"}`), done(`{"type":"message","id":"M1","phase":"commentary","content":[{"text":"é1"}]}`),
			done(`{"type":"reasoning","id":"R2","summary":[],"encrypted_content":"S2"}`), done(`{"type":"function_call","id":"F1","call_id":"C1","name":"read","arguments":"{}"}`),
			done(`{"type":"message","id":"M2","phase":"final_answer","content":[{"text":"é2"}]}`), `{"type":"response.completed","response":{}}`,
		}, []string{`"S1"`, `"é1"`, `"commentary"`, `"S2"`, `"F1"`, `"é2"`, `"final_answer"`}},
		{geminiAPI, []string{
			`{"candidates":[{"content":{"parts":[{"text":"é"},{"text":"1"},{"text":"","thoughtSignature":"S1"}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"C1","name":"read","args":{}},"thoughtSignature":"S2"},{"text":"é2"}]},"finishReason":"STOP"}]}`,
		}, []string{`{"text":"é1","thoughtSignature":"S1"}`, `"C1"`, `"S2"`, `{"text":"é2"}`, `"C1"`}},
	} {
		e, sent := c.api.canned(t, 200, "data: "+strings.Join(c.events, "\n\n: alive\n\ndata: "))
		m := c.api.open(e)
		reply, err := m.Stream(t.Context(), hello, func(transcript.Delta) {})
		if err == nil {
			_, err = m.Stream(t.Context(), after(t, hello, reply), func(transcript.Delta) {})
		}
		if err != nil {
			t.Fatal(err)
		}
		inOrder(t, sent(), c.want...)
	}
}

func TestRefusedReasoningStaysBehind(t *testing.T) {
	for message, a := range map[string]api{
		"messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.": messagesAPI,
		"The encrypted content for item rs_1 could not be verified.":                                                     responsesAPI,
	} {
		m, server := a.scripted(t, modeltest.Then(modeltest.Step{Reasoning: "Old.", Text: "One."}).Fails(400, message).
			Then(modeltest.Step{Reasoning: "New.", Text: "Two."}).Says("Three.").Fails(400, message))
		req := after(t, hello, ask(t, m, hello))
		ask(t, m, after(t, req, ask(t, m, req)))
		if got := server.Requests()[3].Messages; got[1].Reasoning != "" || got[3].Reasoning != "New." {
			t.Errorf("%s sent %+v", a.name, got)
		}
		fails(t, m, req, model.Permanent, "400")
	}
}

func TestRefusedSummariesAreNotAskedForAgain(t *testing.T) {
	m, server := responsesAPI.scripted(t, modeltest.Fails(400, "Your organization must be verified to generate reasoning summaries.").Says("One.").Says("Two."))
	ask(t, m, hello)
	ask(t, m, hello)
	for i, req := range server.Requests() {
		if bytes.Contains(req.Body, []byte(`"summary"`)) != (i == 0) {
			t.Errorf("request %d is %s", i, req.Body)
		}
	}
}
