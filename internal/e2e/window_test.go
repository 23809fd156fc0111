//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestALocalServersOwnWindowDecidesWhenToCompact(t *testing.T) {
	t.Parallel()
	for provider, routes := range map[string]map[string]string{
		"compat": {"/props": `{"default_generation_settings":{"n_ctx":8192},"modalities":{"vision":false}}`},
		"ollama": {
			"/api/ps":   `{"models":[{"name":"small:latest","context_length":8192}]}`,
			"/api/show": `{"capabilities":["completion","tools"],"model_info":{"general.architecture":"a","a.context_length":131072}}`,
		},
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Says(strings.Repeat("word ", 5000)).Says("A summary.").Says("Short."))
			front := model.Front(t, func(rw http.ResponseWriter, r *http.Request) {
				if answer, known := routes[r.URL.Path]; known {
					fmt.Fprint(rw, answer)
				} else {
					w.model.Pass(rw, r, r.URL.Path, nil)
				}
			})
			w.env = append(w.env, "AGENT_MODEL="+provider+"/small", "AGENT_BASE_URL="+front+"/v1", "OLLAMA_HOST="+front)
			w.Write("a.png", picture(8))
			equal(t, "the window", w.Run("send", "--json", "--attach", "a.png", "one").Result().Context.Window, 8192)
			mentions(t, w.model.LastRequest().Last().Text, "a.png is left out")
			equal(t, "the compactions", len(only[transcript.Compaction](w.Run("send", "-c", "--json", "two").Events())), 1)
		})
	}
}

func TestTheOutputLimitIsFittedToWhatTheWindowHasLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Then(model.Step{Text: "One.", Usage: &model.Usage{Input: 70_000}}).Says("Two."))
	w.Configure("[models.'compat/scripted']\ncontext_window = 100000\nmax_output = 64000")
	w.Run("send", "one")
	equal(t, "the first limit", w.model.LastRequest().Limit, 64_000)
	w.Run("send", "-c", "two")
	if limit := w.model.LastRequest().Limit; limit > 30_000 || limit < 20_000 {
		t.Errorf("with 30,000 tokens left, the limit is %d", limit)
	}
}
