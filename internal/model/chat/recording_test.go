package chat

import (
	"encoding/json"
	"net/http"
	"os"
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
