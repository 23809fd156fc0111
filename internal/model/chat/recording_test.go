package chat

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/e2e/need"
)

func recording(t *testing.T, name string) config.Endpoint {
	t.Helper()
	stream, err := os.ReadFile(need.Shared(t, "streams/chat/"+name+".sse"))
	if err != nil {
		t.Fatal(err)
	}
	return canned(t, http.StatusOK, "text/event-stream", string(stream))
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
}

func TestRecordings(t *testing.T) {
	type call struct {
		Name      string
		Arguments any
	}
	type outcome struct {
		Text  string
		Calls []call `json:"tool_calls"`
	}
	paths, _ := filepath.Glob(filepath.Join(need.Shared(t, "streams/chat"), "*.sse"))
	if len(paths) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		path = strings.TrimSuffix(path, ".sse")
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			expected, err := os.ReadFile(path + ".json")
			if err != nil {
				t.Fatal(err)
			}
			var want outcome
			decode(t, expected, &want)

			reply := ask(t, recording(t, name), hello)
			got := outcome{Text: reply.Text, Calls: make([]call, len(reply.Calls))}
			for i, c := range reply.Calls {
				got.Calls[i].Name = c.Name
				decode(t, c.Arguments, &got.Calls[i].Arguments)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if reply.Usage.InputTokens == 0 || reply.Usage.OutputTokens == 0 {
				t.Errorf("the usage is %+v", reply.Usage)
			}
			if thinks := len(reply.Reasoning) > 0; thinks != strings.Contains(name, "reasoning") {
				t.Errorf("the reasoning is %+v", reply.Reasoning)
			}
		})
	}
}

func TestRecordedSignatureGoesBackWithItsWholeText(t *testing.T) {
	reply := ask(t, recording(t, "openrouter-claude-reasoning-tool"), hello)
	var sent struct {
		Details []struct{ Text, Signature, Format string } `json:"reasoning_details"`
	}
	decode(t, sentBack(t, "compat/m-vision", reply), &sent)
	if len(sent.Details) != 1 {
		t.Fatalf("want one block, got %+v", sent.Details)
	}
	if d := sent.Details[0]; d.Text != reply.Reasoning[0].Text || !strings.HasPrefix(d.Signature, "Eq0ECkgI") || d.Format != "anthropic-claude-v1" {
		t.Errorf("got %+v", d)
	}
}
