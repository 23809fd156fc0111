package chat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"reflect"
	"slices"
	"testing"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// sent returns req as the strict server gets it from the model called name.
func sent(t *testing.T, name string, req model.Request) modeltest.Request {
	t.Helper()
	server := modeltest.Serve(t, modeltest.Says("ok"))
	e := endpoint(server.URL)
	e.Name = name
	ask(t, e, req)
	return server.Requests()[0]
}

// sentBack returns the JSON of reply in the request that follows it.
func sentBack(t *testing.T, name string, reply model.Reply) json.RawMessage {
	t.Helper()
	messages := []model.Message{hello.Messages[0], {Role: model.Assistant, Text: reply.Text, Reasoning: reply.Reasoning, Calls: reply.Calls}}
	e := endpoint("")
	e.Name = name
	params := buildRequest(e, model.Request{Messages: messages}, exchange.NewCapabilities(e, 0))
	data, err := json.Marshal(params.Messages[1])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func picture(t *testing.T) media.File {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return media.File{Name: "a.png", Type: "image/png", Data: data.Bytes()}
}

func conversation(t *testing.T) model.Request {
	pdf := media.File{Name: "a.pdf", Type: "application/pdf", Data: []byte("%PDF-1.4")}
	return model.Request{
		System: "Be brief.",
		Tools:  []model.Tool{{Name: "read", Description: "Reads.", Schema: []byte(`{"type":"object","properties":{"path":{},"limit":{}},"required":["path"]}`)}},
		Messages: []model.Message{
			{Role: model.User, Media: []media.File{pdf}},
			{Role: model.Assistant, Text: "\n", Calls: []transcript.Call{{ID: "a", Name: "read", Arguments: []byte("{}")}, {ID: "b", Name: "read", Arguments: []byte("{}")}}},
			{Role: model.ToolResult, CallID: "a", Media: []media.File{picture(t)}},
			{Role: model.ToolResult, CallID: "b", Text: "text"},
			{Role: model.Assistant, Text: "Seen."},
			{Role: model.User, Text: "And this?", Media: []media.File{picture(t)}},
		},
	}
}

func TestFilesFollowTheLastToolResult(t *testing.T) {
	req := sent(t, "a/b", conversation(t))
	var got []string
	for _, m := range req.Messages {
		got = append(got, fmt.Sprintf("%s %d %d", m.Role, len(m.Images), len(m.PDFs)))
	}
	want := []string{"system 0 0", "user 0 1", "assistant 0 0", "tool 0 0", "tool 0 0", "user 1 0", "assistant 0 0", "user 1 0"}
	if !slices.Equal(got, want) || !bytes.Equal(req.Last().Images[0], picture(t).Data) || req.Model != "m-vision" {
		t.Errorf("got %q, want %q, in %s", got, want, req.Body)
	}
}

func TestThePrefixIsStable(t *testing.T) {
	req := conversation(t)
	later := sent(t, "a/b", req).Body
	req.Messages = req.Messages[:4]
	for range 10 {
		messages, rest, _ := bytes.Cut(sent(t, "a/b", req).Body, []byte(`],"model"`))
		if !bytes.HasPrefix(later, messages) || !bytes.HasSuffix(later, rest) || !bytes.Contains(rest, []byte(`{"path":{},"limit":{}}`)) {
			t.Fatalf("%s … %s\nis not the start and the end of\n%s", messages, rest, later)
		}
	}
}

func TestReasoningGoesBackWhereItCame(t *testing.T) {
	const call = `"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]`
	for _, c := range []struct {
		deltas     []string
		text, want string
	}{
		{[]string{`{"reasoning_content":"a","reasoning":"a"}`, `{"reasoning_content":"b","content":"hi"}`}, "ab", `"content":"hi","reasoning_content":"ab"`},
		{[]string{`{"reasoning":"a"}`, `{"reasoning":"b","content":"hi"}`}, "ab", `"content":"hi","reasoning":"ab"`},
		{[]string{`{"reasoning_content":"",` + call + `}`}, "", `"reasoning_content":"",` + call},
		{
			[]string{`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"hi"}]}`}, "a",
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"hi"}]`,
		},
		{
			[]string{
				`{"reasoning_details":[{"type":"reasoning.text","text":"a\""}]}`, `{"reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","text":"c"},{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}],"content":"hi"}`,
			}, `a"bc`,
			`"content":"hi","reasoning_details":[{"type":"reasoning.text","text":"a\"b","signature":"s"},{"type":"reasoning.text","text":"c"},` +
				`{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}]`,
		},
	} {
		reply := replyOf(t, c.deltas...)
		message := sentBack(t, "compat/m-vision", reply)
		var got, want any
		decode(t, message, &got)
		decode(t, []byte(`{"role":"assistant",`+c.want+`}`), &want)
		if !reflect.DeepEqual(got, want) || reply.Reasoning[0].Text != c.text {
			t.Errorf("showed %q and sent %s\nwant %q and %s", reply.Reasoning[0].Text, message, c.text, c.want)
		}
	}
}

func TestACallsSignatureGoesOnlyToItsModel(t *testing.T) {
	const extra = `"extra_content":{"google":{"thought_signature":"s"}}`
	reply := replyOf(t, `{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"},`+extra+`}]}`)
	for name, want := range map[string]bool{"compat/m-vision": true, "compat/other": false} {
		if message := sentBack(t, name, reply); bytes.Contains(message, []byte(extra)) != want {
			t.Errorf("%s gets %s", name, message)
		}
	}
}
