package exchange_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"agent/internal/model"
	"agent/internal/transcript"
)

// endless answers with first, and then with again until the client leaves.
func (a api) endless(t *testing.T, first, again string, pause time.Duration) model.Model {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, err := io.WriteString(w, first); err == nil; _, err = io.WriteString(w, again) {
			w.(http.Flusher).Flush()
			time.Sleep(pause)
		}
	}))
	t.Cleanup(server.Close)
	return a.open(a.endpoint(server.URL))
}

func TestAReplyThatNeverEndsIsStopped(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 64<<10)
	for name, c := range map[string]struct {
		api          api
		first, again string
	}{
		"text":      {chatAPI, "", `data: {"choices":[{"delta":{"content":"` + long + `"}}]}` + "\n\n"},
		"arguments": {chatAPI, "", `data: {"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"` + long + `"}}]}}]}` + "\n\n"},
		"blocks":    {messagesAPI, "", `data: {"type":"content_block_start","content_block":{"type":"text"}}` + "\n\n"},
		"items":     {responsesAPI, "", `data: {"type":"response.output_item.done","item":{}}` + "\n\n"},
		"calls":     {geminiAPI, "", `data: {"candidates":[{"content":{"parts":[{"functionCall":{"name":"a"}}]}}]}` + "\n\n"},
		"one line":  {chatAPI, "data: ", long},
		"one event": {chatAPI, "", "data: " + long + "\n"},
		"comments":  {chatAPI, "", ": " + long + "\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, c.api.endless(t, c.first, c.again, 0), hello, model.Permanent, "16 MiB")
		})
	}
}

func TestEndlessTextIsShownUpToItsOwnLimit(t *testing.T) {
	t.Parallel()
	m, shown := chatAPI.endless(t, "", `data: {"choices":[{"delta":{"content":"`+strings.Repeat("x", 64<<10)+`"}}]}`+"\n\n", 0), 0
	if _, err := m.Stream(t.Context(), hello, func(d transcript.Delta) { shown += len(d.Text) }); err == nil || shown != 4<<20 {
		t.Errorf("%d bytes were shown, and then: %v", shown, err)
	}
}

func TestKeepAlivesDoNotHoldAFinishedReply(t *testing.T) {
	t.Parallel()
	m := chatAPI.endless(t, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`+"\n\n", ": alive\n\n", 50*time.Millisecond)
	if got := ask(t, m, hello).Text; got != "hi" {
		t.Errorf("got %q", got)
	}
}
