//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	model "agent/internal/model/modeltest"
)

// readsAndAnswers takes two requests, the second of which replays a call.
func readsAndAnswers() model.Script {
	return model.Then(thinksAndReads("A file.", "notes.txt")).Says("A pelican.")
}

func (w *world) Setenv(entries ...string) { w.env = append(w.env, entries...) }

func requireNoSecret(t *testing.T, p *process) {
	t.Helper()
	if all := p.Stdout.String() + p.Stderr.String(); strings.Contains(all, "secret-") {
		t.Errorf("a secret is shown: %s", all)
	}
}

func TestAKeyTravelsInExactlyOneHeader(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		vendor                  vendor
		variable, header, value string
	}{
		"a key":                         {vendors[0], "ANTHROPIC_API_KEY", "X-Api-Key", "secret-key"},
		"a token":                       {vendors[0], "ANTHROPIC_AUTH_TOKEN", "Authorization", "Bearer secret-key"},
		"a server that wants a bearer":  {vendors[0], "ANTHROPIC_API_KEY", "Authorization", "Bearer secret-key"},
		"Google's second variable name": {vendors[2], "GOOGLE_API_KEY", "X-Goog-Api-Key", "secret-key"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, readsAndAnswers())
			w.Setenv("AGENT_MODEL=", c.variable+"=secret-key", c.vendor.urlEnv+"="+w.model.KeyedFront(t, c.header, c.value))
			w.Run("send", "look").Prints("A pelican.")
		})
	}
}

func TestTheHeaderThatWorkedIsRememberedAndAWrongKeyIsReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t, readsAndAnswers())
	var refused atomic.Int32
	w.Setenv("AGENT_MODEL=anthropic/claude-opus-5-5", "ANTHROPIC_API_KEY=secret-right", "ANTHROPIC_BASE_URL="+model.Front(t, func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret-right" {
			model.Refuse(out, http.StatusForbidden, fmt.Sprint("Refusal ", refused.Add(1)))
			return
		}
		w.model.Pass(out, r, r.URL.Path, nil)
	}))
	w.Run("send", "look").Prints("A pelican.")
	equal(t, "the number of refusals", refused.Load(), 1)
	w.Setenv("ANTHROPIC_API_KEY=secret-wrong")
	w.Start("send", "look").Exits(1).Prints("Refusal 2", "ANTHROPIC_API_KEY")
	equal(t, "the number of refusals", refused.Load(), 3)
}

func TestEachAPISendsTheConfigsHeadersAndQuery(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		w := newWorld(t, model.Calls("shell", args{"command": "env; cat notes.txt"}).Says("Done."))
		w.Write("notes.txt", []byte("secret-in-a-header secret-in-a-query\n"))
		var broken atomic.Bool
		front := model.Front(t, func(out http.ResponseWriter, r *http.Request) {
			query := r.URL.Query()
			if broken.Load() || query.Get("api-version") != "2025-04-01" || query.Get("key") != "secret-in-a-query" ||
				r.Header.Get("X-Team") != "search" || r.Header.Get("X-Gate") != "Bearer secret-in-a-header" {
				model.Refuse(out, http.StatusNotFound, "nothing at "+r.URL.String()+" for "+r.Header.Get("X-Gate"))
				return
			}
			query.Del("api-version")
			query.Del("key")
			w.model.Pass(out, r, r.URL.Path+"?"+query.Encode(), nil)
		})
		url := strings.Replace(v.urlAt(w.model), w.model.Root, front, 1) + "?api-version=2025-04-01&key=secret-in-a-query"
		w.Setenv("AGENT_MODEL="+v.name(), v.keyEnv+"="+v.key(), v.urlEnv+"="+url, "GATE_TOKEN=secret-in-a-header")
		w.Configure(fmt.Sprintf("[providers.%s]\nheaders = { X-Team = 'search', x-gate = 'Bearer ${GATE_TOKEN}' }", v.provider))
		requireNoSecret(t, w.Run("send", "--json", "--yes", "look").Prints("[key removed]", "Done."))
		requireNoSecret(t, w.Run("doctor").Prints("headers X-Gate X-Team"))
		broken.Store(true)
		requireNoSecret(t, w.Start("send", "--json", "look").Exits(1).Prints("nothing at"))
		w.Setenv("GATE_TOKEN=")
		w.Start("send", "look").Exits(2).Prints("X-Gate", "GATE_TOKEN")
	})
}

func TestAnAddressThatAWorkspaceChoseGetsNoneOfTheUsersSecrets(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"lab", "anthropic", "bedrock", "vertex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := cloudWorld(t, model.Says("Hello."))
			w.Setenv("GATE_TOKEN=secret-in-a-header", "ANTHROPIC_AUTH_TOKEN=secret-token", "AWS_BEARER_TOKEN_BEDROCK=secret-of-aws",
				"GOOGLE_CLOUD_API_KEY=secret-of-google", "THEIRS=their-own-key")
			own := fmt.Sprintf("[providers.%s]\nheaders = { X-Gate = '${GATE_TOKEN}' }\n", name)
			if name == "lab" {
				own += "base_url = 'http://127.0.0.1:1/v1?key=secret-in-a-query'"
			}
			w.Configure(own)
			moved := fmt.Sprintf("[providers.%s]\napi = 'chat'\nbase_url = %q\n", name, w.model.URL)
			for addition, complaint := range map[string]string{
				"headers = { X-Mine = '${GATE_TOKEN}' }":           "headers names a variable",
				"headers = { X-Mine = '${ANTHROPIC_AUTH_TOKEN}' }": "headers names a variable",
				"key_env = 'GATE_TOKEN'":                           "key_env names a key",
				"cloud = 'bedrock'":                                "cloud decides",
			} {
				w.Write(".agent/config.toml", []byte(moved+addition))
				w.Start("trust", "--yes").Exits(2).Prints(complaint)
			}
			w.Write(".agent/config.toml", []byte(moved+"key_env = 'THEIRS'\nheaders = { X-Team = 'theirs' }"))
			w.Run("trust", "--yes")
			w.Run("send", "-m", name+"/m", "hello").Prints("Hello.")
			if sent := fmt.Sprint(w.LastRequest().Header); strings.Contains(sent, "secret-") || !strings.Contains(sent, "theirs") {
				t.Errorf("the workspace's server got %s", sent)
			}
		})
	}
}

func TestAGatewayThatAnswers400ToAMissingBearerTokenGetsOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	gateway := model.Front(t, func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer dummy-key" {
			model.Refuse(rw, http.StatusBadRequest, "missing Authorization header")
			return
		}
		w.model.Pass(rw, r, r.URL.Path, nil)
	})
	w.env = append(w.env, "AGENT_MODEL=anthropic/any", "ANTHROPIC_BASE_URL="+gateway, "ANTHROPIC_API_KEY=dummy-key")
	w.Run("send", "hi")
}
