package chat

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const key = "sk-s3cret"

var hello = model.Request{Messages: []model.Message{{Role: model.User, Text: "hello"}}}

func endpoint(url string) config.Endpoint {
	return config.Endpoint{Name: "compat/m-vision", Provider: "compat", ID: "m-vision", BaseURL: url, Key: key, KeyEnv: "AGENT_API_KEY"}
}

func scripted(t testing.TB, script modeltest.Script) config.Endpoint {
	return endpoint(modeltest.Serve(t, script).URL)
}

func handled(t testing.TB, handler http.HandlerFunc) config.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return endpoint(server.URL + "/v1")
}

// canned answers every request with these very bytes.
func canned(t testing.TB, status int, contentType, body string) config.Endpoint {
	return handled(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// streaming answers with one event for each of events.
func streaming(t testing.TB, events ...string) config.Endpoint {
	return canned(t, http.StatusOK, "text/event-stream", "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
}

// ask sends req, and checks that the deltas add up to the reply.
func ask(t testing.TB, e config.Endpoint, req model.Request) model.Reply {
	t.Helper()
	var text, reasoning strings.Builder
	reply, err := New(e).Stream(t.Context(), req, func(d transcript.Delta) {
		text.WriteString(d.Text)
		reasoning.WriteString(d.Reasoning)
	})
	if err != nil {
		t.Fatal(err)
	}
	var kept string
	for _, block := range reply.Reasoning {
		kept += block.Text
	}
	if text.String() != reply.Text || reasoning.String() != kept {
		t.Errorf("streamed %q and %q, but the reply has %q and %q", &text, &reasoning, reply.Text, kept)
	}
	return reply
}

func TestStream(t *testing.T) {
	got := ask(t, scripted(t, modeltest.Then(modeltest.Step{
		Text:   "Reading both files.",
		Calls:  []modeltest.Call{{ID: "a", Name: "read", Arguments: `{"path":"é.go"}`}, {ID: "b", Name: "read", Arguments: `{"path":"a`}},
		Finish: "length",
		Usage:  &modeltest.Usage{Input: 30, Output: 7, Cached: 20},
	})), hello)
	want := model.Reply{
		Text:      "Reading both files.",
		Calls:     []transcript.Call{{ID: "a", Name: "read", Arguments: []byte(`{"path":"é.go"}`)}, {ID: "b", Name: "read", Arguments: []byte(`{"path":"a`)}},
		Usage:     transcript.Usage{InputTokens: 30, OutputTokens: 7, CachedTokens: 20},
		Truncated: true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestCancelEndsAStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := New(scripted(t, modeltest.Hangs("so far"))).Stream(ctx, hello, func(transcript.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheTimeoutIsForSilenceAlone(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("eight ch", 60)
	e := scripted(t, modeltest.Then(modeltest.Step{Text: text, Delay: 100 * time.Millisecond}))
	e.StreamTimeout = 5 * time.Second
	if got := ask(t, e, hello).Text; got != text {
		t.Errorf("got %q", got)
	}
}

func TestAFinishedReplyOutlivesItsConnection(t *testing.T) {
	e := handled(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	if got := ask(t, e, hello).Text; got != "hi" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheEndpointsKeyIsSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "foreign")
	}
	for own, want := range map[string]string{"": "", key: "Bearer " + key} {
		server := modeltest.Serve(t, modeltest.Says("hi"))
		e := endpoint(server.URL)
		e.Key = own
		ask(t, e, hello)
		header := server.Requests()[0].Header
		if got := header.Get("Authorization"); got != want {
			t.Errorf("Authorization is %q, want %q", got, want)
		}
		for name, values := range header {
			if strings.Contains(values[0], "foreign") || strings.HasPrefix(name, "X-") {
				t.Errorf("sent %s: %s", name, values)
			}
		}
	}
}

func BenchmarkStream(b *testing.B) {
	body := strings.Repeat(`data: {"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":" word"},"finish_reason":null}]}`+"\n\n", 10_000)
	e := canned(b, http.StatusOK, "text/event-stream", body+`data: {"choices":[{"finish_reason":"stop"}]}`)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		ask(b, e, hello)
	}
}
