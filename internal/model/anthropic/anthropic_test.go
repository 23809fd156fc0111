package anthropic

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// detour hands every request to a scripted server, whatever its address.
type detour struct{ server *modeltest.Server }

func (d detour) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, _ = strings.Cut(d.server.Root, "://")
	return http.DefaultTransport.RoundTrip(r)
}

func (d detour) ask(t *testing.T, e config.Endpoint, req model.Request) model.Reply {
	t.Helper()
	params := buildRequest(e, req, exchange.NewCapabilities(e, 0))
	send := func(ctx context.Context, _ *http.Client) (*http.Response, error) {
		return sender(e, params)(ctx, &http.Client{Transport: d})
	}
	reply, err := exchange.Stream(t.Context(), e, req, send, &accumulator{}, func(transcript.Delta) {})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

var hello = model.Message{Role: model.User, Text: "hello"}

func TestANewSystemPromptCostsNoRefusalAtAnthropic(t *testing.T) {
	d := detour{modeltest.Serve(t, modeltest.Then(modeltest.Step{Reasoning: "Old.", Text: "One."}).Says("Two."))}
	e := config.Endpoint{ID: "claude-opus-5-5", BaseURL: "https://api.anthropic.com", Key: "key"}
	first := d.ask(t, e, model.Request{System: "Be brief.", Messages: []model.Message{hello}})
	said := model.Message{Role: model.Assistant, Text: first.Text, Reasoning: first.Reasoning}
	second := d.ask(t, e, model.Request{System: "Be long.", Messages: []model.Message{hello, said, hello}})
	if body := string(d.server.Requests()[1].Body); second.Text != "Two." || !strings.Contains(body, "Old.") {
		t.Errorf("got %q for %s", second.Text, body)
	}
}

func TestOtherServersAndModelsGetNoBetaField(t *testing.T) {
	for id, base := range map[string]string{"claude-opus-5-5": "https://proxy.example", "claude-opus-5-20260101": "https://api.anthropic.com"} {
		d := detour{modeltest.Serve(t, modeltest.Says("One."))}
		d.ask(t, config.Endpoint{ID: id, BaseURL: base, Key: "key"}, model.Request{Messages: []model.Message{hello}})
		if got := d.server.Requests()[0]; got.Header.Get("Anthropic-Beta") != "" || strings.Contains(string(got.Body), "block_binding") {
			t.Errorf("%s at %s got %v, %s", id, base, got.Header, got.Body)
		}
	}
}
