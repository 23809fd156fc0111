package chat

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// fails expects req to end in one short line that holds want and no key.
func fails(t *testing.T, e config.Endpoint, req model.Request, fault model.Fault, want string) (retryAfter time.Duration) {
	t.Helper()
	reply, err := New(e).Stream(t.Context(), req, func(transcript.Delta) {})
	got, ok := errors.AsType[*model.Error](err)
	if !ok {
		t.Fatalf("got %+v, %v; want an error with %q", reply, err, want)
	}
	if got.Fault != fault || !strings.Contains(got.Message, want) || len(reply.Calls) > 0 {
		t.Errorf("got the fault %d, %q; want %d, %q", got.Fault, got.Message, fault, want)
	}
	if strings.Contains(got.Message, key) || strings.ContainsAny(got.Message, "\n\x1b") || len(got.Message) > 600 {
		t.Errorf("%q is not one short, safe line", got.Message)
	}
	return got.RetryAfter
}

func TestStatuses(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		fault   model.Fault
		want    string
	}{
		{400, "bad\n\x1b[31mrequest " + strings.Repeat("x", 5000), model.Permanent, "400 Bad Request: bad"},
		{401, "Incorrect API key: " + key + ".", model.Permanent, "Incorrect API key: [key]; check AGENT_API_KEY"},
		{404, "model 'm-vision' not found", model.Permanent, "check the model's name"},
		{408, "", model.Transient, "408"},
		{409, "", model.Transient, "409"},
		{429, "input token count exceeds your rate limit", model.Transient, "429"},
		{500, "oops", model.Transient, "oops"},
		{503, "the image service is busy", model.Transient, "503"},
		{400, "prompt is too long: 9 tokens > 8 maximum", model.Overflow, "too long"},
		{400, "Your input exceeds the context window of this model", model.Overflow, "window"},
		{400, "This model's maximum context length is 8 tokens, images included", model.Overflow, "8 tokens"},
		{400, "The input token count (9) exceeds the maximum", model.Overflow, "count"},
		{500, "the request exceeds the available context size", model.Overflow, "size"},
		{400, "Invalid request: Your request exceeded model token limit: 262144 (requested: 265424)", model.Overflow, "262144"},
		{400, "invalid params, context window exceeds limit (2013)", model.Overflow, "2013"},
		{400, "prompt token count of 131000 exceeds the limit of 128000", model.Overflow, "128000"},
		{400, "Prompt exceeds max length", model.Overflow, "length"},
		{400, "Range of input length should be [1, 3072]", model.Overflow, "3072"},
		{413, "", model.Overflow, "413"},
		{500, "image input is not supported - hint: provide the mmproj", model.BadMedia, "mmproj"},
		{404, "No endpoints found that support image input", model.BadMedia, "image input"},
		{400, "unsupported content[].type", model.BadMedia, "unsupported"},
	} {
		fails(t, scripted(t, modeltest.Fails(c.status, c.message)), conversation(t), c.fault, c.want)
	}
	fails(t, scripted(t, modeltest.Fails(400, "image generation is off")), hello, model.Permanent, "is off")
}

func TestBodiesThatAreNoStream(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		fault  model.Fault
		want   string
	}{
		{200, "<!doctype html><title>Chat</title>", model.Permanent, "answered with a web page"},
		{200, `{"choices":[{"message":{"content":"hi"}}]}`, model.Permanent, "did not answer with an event stream"},
		{200, `{"error":{"message":"no credit","code":402}}`, model.Permanent, "no credit"},
		{502, "<html>nginx</html>", model.Transient, "502 Bad Gateway"},
		{400, "plain words", model.Permanent, ": plain words"},
		{400, `{"error":"a string"}`, model.Permanent, ": a string"},
		{422, `{"detail":"a detail"}`, model.Permanent, ": a detail"},
		{400, `[{"error":{"message":"in an array"}}]`, model.Permanent, ": in an array"},
		{400, `{"error":{"message":"no","code":"context_length_exceeded"}}`, model.Overflow, ": no"},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, model.Overflow, "too long"},
	} {
		fails(t, canned(t, c.status, "application/json", c.body), hello, c.fault, c.want)
	}
}

func TestStreamsThatDoNotFinish(t *testing.T) {
	const call = `{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}}]}`
	for _, c := range []struct {
		last  string
		fault model.Fault
		want  string
	}{
		{"[DONE]", model.Transient, "closed before the reply was finished"},
		{`{"choi`, model.Transient, "not JSON"},
		{`{"error":{"message":"overloaded"}}`, model.Transient, "failed: overloaded"},
		{`{"error":{"message":"banned","code":400}}`, model.Permanent, "banned"},
		{`{"error":{"message":"Context size has been exceeded."}}`, model.Overflow, "exceeded"},
		{`{"choices":[{"finish_reason":"error"}]}`, model.Transient, "gave up"},
		{`{"choices":[{"finish_reason":"network_error"}]}`, model.Transient, "network_error"},
		{`{"choices":[{"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"}]}`, model.Transient, "MALFORMED"},
		{`{"choices":[{"finish_reason":"model_context_window_exceeded"}]}`, model.Overflow, "window"},
		{`{"choices":[{"finish_reason":"sensitive"}]}`, model.Permanent, "content filter"},
		{`{"choices":[{"finish_reason":"content_filter"}]}`, model.Permanent, "content filter"},
	} {
		fails(t, streaming(t, call, c.last), hello, c.fault, c.want)
	}
	fails(t, scripted(t, modeltest.Cuts("half")), hello, model.Transient, "closed before")
	fails(t, handled(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), hello, model.Transient, "connection")
}

func TestSilence(t *testing.T) {
	for _, script := range []modeltest.Script{modeltest.Hangs("half"), modeltest.Waits(make(chan struct{})).Says("never")} {
		e := scripted(t, script)
		e.StreamTimeout = 100 * time.Millisecond
		fails(t, e, hello, model.Transient, "sent nothing for 100ms")
	}
}

func TestWrongURLs(t *testing.T) {
	url := modeltest.Serve(t, modeltest.Script{}).URL
	fails(t, endpoint(strings.TrimSuffix(url, "/v1")), hello, model.Permanent, "ends in /v1")
	fails(t, endpoint(strings.Replace(url, "http", "https", 1)), hello, model.Permanent, "cannot reach https://")
	fails(t, handled(t, http.RedirectHandler(url+"/chat/completions", http.StatusTemporaryRedirect).ServeHTTP), hello, model.Permanent, "redirects to "+url)

	stopped := httptest.NewServer(nil)
	stopped.Close()
	fails(t, endpoint(stopped.URL), hello, model.Permanent, "cannot reach "+stopped.URL)
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"120":  2 * time.Minute,
		"soon": 0,
		"-5":   0,
		time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour,
	} {
		e := scripted(t, modeltest.Then(modeltest.Step{Status: 429, RetryAfter: value}))
		if got := fails(t, e, hello, model.Transient, "429"); got.Round(time.Minute) != want {
			t.Errorf("%q gives %v, want %v", value, got, want)
		}
	}
}
