package exchange_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/anthropic"
	"agent/internal/model/chat"
	"agent/internal/model/gemini"
	"agent/internal/model/modeltest"
	"agent/internal/model/responses"
	"agent/internal/transcript"
)

const key = "sk-s3cret"

var hello = model.Request{Messages: []model.Message{{Role: model.User, Text: "hello"}}}

// api is an adapter, and a model behind it that reasons.
type api struct {
	name, id, path string
	open           func(config.Endpoint) model.Model
}

var (
	chatAPI      = api{config.ChatAPI, "m", "/v1", chat.New}
	messagesAPI  = api{config.MessagesAPI, "claude-haiku-4-5", "", anthropic.New}
	responsesAPI = api{config.ResponsesAPI, "gpt-5", "/v1", responses.New}
	geminiAPI    = api{config.GeminiAPI, "gemini-3-pro-preview", "", gemini.New}
)

func forEach(t *testing.T, test func(*testing.T, api)) {
	for _, a := range []api{chatAPI, messagesAPI, responsesAPI, geminiAPI} {
		t.Run(a.name, func(t *testing.T) { test(t, a) })
	}
}

func (a api) endpoint(root string) config.Endpoint {
	return config.Endpoint{Name: "p/" + a.id, Provider: "p", ID: a.id, API: a.name, BaseURL: root + a.path, Key: key, KeyEnv: "P_KEY", Reasons: new(true)}
}

func (a api) scripted(t *testing.T, script modeltest.Script) (model.Model, *modeltest.Server) {
	server := modeltest.Serve(t, script)
	return a.open(a.endpoint(server.Root)), server
}

// canned answers every request with these very bytes, and keeps the last one's body.
func (a api) canned(t *testing.T, status int, body string) (_ config.Endpoint, sent func() string) {
	requests := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		requests <- string(request)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return a.endpoint(server.URL), func() (last string) {
		for len(requests) > 0 {
			last = <-requests
		}
		return last
	}
}

// ask sends req, and checks that the deltas add up to the reply.
func ask(t *testing.T, m model.Model, req model.Request) model.Reply {
	t.Helper()
	var shown transcript.Delta
	reply, err := m.Stream(t.Context(), req, func(d transcript.Delta) {
		shown.Text, shown.Reasoning = shown.Text+d.Text, shown.Reasoning+d.Reasoning
	})
	if err != nil {
		t.Fatal(err)
	}
	if kept := (transcript.Delta{Text: reply.Text, Reasoning: reasoningOf(reply)}); shown != kept {
		t.Errorf("streamed %+v, but the reply has %+v", shown, kept)
	}
	return reply
}

func reasoningOf(reply model.Reply) (text string) {
	for _, block := range reply.Reasoning {
		text += block.Text
	}
	return text
}

func fails(t *testing.T, m model.Model, req model.Request, fault model.Fault, want string) (retryAfter time.Duration) {
	t.Helper()
	reply, err := m.Stream(t.Context(), req, func(transcript.Delta) {})
	got, ok := errors.AsType[*model.Error](err)
	if !ok {
		t.Fatalf("got %+v, %v; want an error with %q", reply, err, want)
	}
	if got.Fault != fault || !strings.Contains(got.Message, want) || strings.Contains(got.Message, key) || len(reply.Calls) > 0 {
		t.Errorf("got the fault %d, %q; want %d, %q", got.Fault, got.Message, fault, want)
	}
	return got.RetryAfter
}

// after is the request that follows reply, as it comes out of a journal.
func after(t *testing.T, req model.Request, reply model.Reply) model.Request {
	t.Helper()
	var m model.Message
	stored, err := json.Marshal(model.Message{Role: model.Assistant, Text: reply.Text, Reasoning: reply.Reasoning, Calls: reply.Calls})
	if err = errors.Join(err, json.Unmarshal(stored, &m)); err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages[:len(req.Messages):len(req.Messages)], m)
	for _, call := range m.Calls {
		req.Messages = append(req.Messages, model.Message{Role: model.ToolResult, CallID: call.ID, Text: "result"})
	}
	if len(m.Calls) == 0 {
		req.Messages = append(req.Messages, hello.Messages...)
	}
	return req
}

func inOrder(t *testing.T, body string, wants ...string) {
	t.Helper()
	rest := body
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Errorf("%s is missing or out of order in %s", want, body)
			return
		}
	}
}

func TestFaults(t *testing.T) {
	call := []modeltest.Call{{Name: "read", Arguments: "{}"}}
	forEach(t, func(t *testing.T, a api) {
		for _, c := range []struct {
			step  modeltest.Step
			fault model.Fault
			want  string
		}{
			{modeltest.Step{Text: "half", Calls: call, Cut: true}, model.Transient, "closed before"},
			{modeltest.Step{Text: "half", Calls: call, Late: true, Status: 503, Message: "overloaded"}, model.Transient, "overloaded"},
			{modeltest.Step{Text: "half", Finish: "content_filter"}, model.Permanent, "content filter"},
			{modeltest.Step{Status: 401, Message: "bad key " + key}, model.Permanent, "check P_KEY"},
			{modeltest.Step{Status: 408}, model.Transient, "408"},
			{modeltest.Step{Status: 409}, model.Transient, "409"},
			{modeltest.Step{Status: 429, RetryAfter: "7"}, model.Transient, "429"},
			{modeltest.Step{Status: 529}, model.Transient, "529"},
			{modeltest.Step{Status: 400, Message: "Your credit balance is too low"}, model.Permanent, "out of quota"},
			{modeltest.Step{Status: 400, Message: "prompt is too long"}, model.Overflow, "too long"},
			{modeltest.Step{Status: 400, Message: "image exceeds 5 MB maximum"}, model.BadMedia, "5 MB"},
		} {
			// The script has one step, so a retry by an SDK fails the test.
			m, _ := a.scripted(t, modeltest.Then(c.step))
			if wait := fails(t, m, foreign(t), c.fault, c.want); (wait == 7*time.Second) != (c.step.RetryAfter != "") {
				t.Errorf("%+v gives a wait of %v", c.step, wait)
			}
		}
	})
}

func TestSilenceCancellingAndRedirects(t *testing.T) {
	forEach(t, func(t *testing.T, a api) {
		e := a.endpoint(modeltest.Serve(t, modeltest.Hangs("half")).Root)
		e.StreamTimeout = 500 * time.Millisecond
		fails(t, a.open(e), hello, model.Transient, "sent nothing")

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		m, _ := a.scripted(t, modeltest.Hangs("half"))
		if _, err := m.Stream(ctx, hello, func(transcript.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}

		moved := httptest.NewServer(http.RedirectHandler(modeltest.Serve(t, modeltest.Script{}).URL, http.StatusTemporaryRedirect))
		defer moved.Close()
		fails(t, a.open(a.endpoint(moved.URL)), hello, model.Permanent, "redirects to")
	})
}

func TestGooglesRefusals(t *testing.T) {
	quota := func(id string) model.Model {
		e, _ := geminiAPI.canned(t, 429, `{"error":{"code":429,"message":"You exceeded your current quota","details":[{"violations":[{"quotaId":"`+id+`"}]},{"retryDelay":"9s"}]}}`)
		return gemini.New(e)
	}
	if wait := fails(t, quota("RequestsPerMinute"), hello, model.Transient, "429"); wait != 9*time.Second {
		t.Errorf("the wait is %v", wait)
	}
	fails(t, quota("RequestsPerDay"), hello, model.Permanent, "out of quota")
	e, _ := geminiAPI.canned(t, 400, `{"error":{"message":"no","details":[{"reason":"API_KEY_INVALID"}]}}`)
	fails(t, gemini.New(e), hello, model.Permanent, "check P_KEY")
	e, _ = geminiAPI.canned(t, 200, `data: {"promptFeedback":{"blockReason":"SAFETY"}}`)
	fails(t, gemini.New(e), hello, model.Permanent, "SAFETY")
	e, _ = geminiAPI.canned(t, 200, `data: {"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`)
	fails(t, gemini.New(e), hello, model.Transient, "MALFORMED")
}

func TestTheEnvironmentIsNotRead(t *testing.T) {
	for name := range strings.FieldsSeq(`OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY
		ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT GOOGLE_GENAI_API_VERSION`) {
		t.Setenv(name, "foreign")
	}
	for _, name := range []string{"OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"} {
		t.Setenv(name, modeltest.Serve(t, modeltest.Script{}).Root)
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Other: foreign")
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	forEach(t, func(t *testing.T, a api) {
		for _, own := range []string{"", key} {
			server := modeltest.Serve(t, modeltest.Says("hi"))
			e := a.endpoint(server.Root)
			e.Key = own
			ask(t, a.open(e), hello)
			got := server.Requests()[0]
			if got.Key != own {
				t.Errorf("the key is %q, want %q", got.Key, own)
			}
			for name, values := range got.Header {
				if strings.Contains(strings.Join(values, ""), "foreign") || strings.HasPrefix(name, "X-") && values[0] != key {
					t.Errorf("sent %s: %s", name, values)
				}
			}
		}
	})
}
