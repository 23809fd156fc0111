//go:build unix

package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestServerWithThinkTags(t *testing.T) {
	const written = "<think>hm</think>\n\nIt is 4."
	for _, v := range vendors {
		t.Run(v.provider, func(t *testing.T) {
			w := vendorWorld(t, model.Says(written).Says("Yes."))
			equal(t, "the answer", w.Run("send", "-m", v.name(), "2+2?").Stdout.String(), "It is 4.\n")
			blocks := only[transcript.Assistant](w.Journal(w.Sessions()[0]))[0].Reasoning
			equal(t, "the reasoning", blocks[len(blocks)-1].Text, "hm")
			w.Run("send", "-c", "-m", v.name(), "Sure?")
			equal(t, "the reply that went back", w.model.LastRequest().Messages[2].Text, written)
		})
	}
}

func TestServerThatStreamsEmptyArgumentsFirst(t *testing.T) {
	for _, v := range vendors {
		if v.api == model.Gemini {
			continue // Its calls do not come in pieces.
		}
		t.Run(v.provider, func(t *testing.T) {
			w := vendorWorld(t, model.Then(model.Step{Calls: []model.Call{{Name: "read", Arguments: `{}{"path":"notes.txt"}`}}}).Says("Done."))
			w.Run("send", "-m", v.name(), "Read it.")
			if result := w.model.LastRequest().Last().Text; !strings.Contains(result, "pelican") {
				t.Errorf("the result is %q", result)
			}
		})
	}
}

func TestServerThatRefusesStreamOptions(t *testing.T) {
	w := vendorWorld(t, model.Calls("read", args{"path": "notes.txt"}).Says("Done.").
		As(model.Refusing("stream_options", 400, "Unrecognized request argument supplied: stream_options")))
	w.Run("send", "Read it.").Prints("Done.")
	equal(t, "the number of refusals", len(w.model.Refusals()), 1)
}

func TestServerLikeMistral(t *testing.T) {
	const id = "toolu_01LongerThanNine"
	w := vendorWorld(t, model.Then(model.Step{Calls: []model.Call{{ID: id, Name: "read", Arguments: `{"path":"one.png"}`}}}).
		Calls("read", args{"path": "two.png"}).Says("Seen.").Says("Again.").As(model.Mistral))
	w.Run("send", "Look.").Prints("Seen.")
	equal(t, "the number of refusals", len(w.model.Refusals()), 3)
	equal(t, "the number of images", len(w.model.LastRequest().Last().Images), 1)
	w.Run("send", "-c", "And now?").Prints("Again.")

	replies := only[transcript.Assistant](w.Journal(w.Sessions()[0]))
	equal(t, "the number of replies in the journal", len(replies), 4)
	equal(t, "the call's ID in the journal", replies[0].Calls[0].ID, id)
}

func TestServerLikeMoonshot(t *testing.T) {
	for name, refusals := range map[string]int{"compat/kimi-k2.5": 0, "compat/test": 1} {
		w := vendorWorld(t, model.Calls("read", args{"path": "notes.txt"}).Calls("read", args{"path": "one.png"}).Says("Done.").As(model.Moonshot))
		w.Run("send", "-m", name, "Read them.").Prints("Done.")
		equal(t, "the number of refusals", len(w.model.Refusals()), refusals)
	}
}

func TestServerLikeOllama(t *testing.T) {
	pdf, image := args{"path": "paper.pdf"}, args{"path": "one.png"}
	for name, script := range map[string]model.Script{
		"the image follows the PDF": model.Calls("read", pdf).Calls("read", image),
		"they come together":        model.Calls("read", pdf).And("read", image),
	} {
		t.Run(name, func(t *testing.T) {
			w := vendorWorld(t, script.Says("Seen.").Says("Again.").As(model.Ollama))
			w.Run("send", "Look.").Prints("Seen.")
			equal(t, "the number of images", len(w.model.LastRequest().Last().Images), 1)
			w.Run("send", "-c", "And now?").Prints("Again.")
		})
	}
}

func TestServerWithLittleCredit(t *testing.T) {
	w := newWorld(t, model.Says("Hello.").As(model.OpenRouter(9000)))
	w.Run("send", "Hi.").Prints("Hello.")
	equal(t, "the limit", w.model.LastRequest().Limit, 9000)

	newWorld(t, model.Script{}.As(model.OpenRouter(12))).Start("send", "Hi.").Exits(1).Prints("out of quota or credit")
}

func TestServerWithASmallerWindow(t *testing.T) {
	w := newWorld(t, model.Says("Hello.").As(model.VLLM(16384)))
	w.Configure("[models.\"compat/scripted\"]\nmax_output = 16000\n")
	w.Run("send", "Hi.").Prints("Hello.")
	equal(t, "the number of requests", len(w.model.Requests()), 2)
}

func TestServerWithAPrivateAuthority(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS trusts its keychain alone")
	}
	w := newWorld(t, model.Says("Hello."))
	target, err := url.Parse(w.model.Root)
	check(t, err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	w.env = append(w.env, "AGENT_BASE_URL="+front.URL+"/v1")
	w.Start("send", "Hi.").Exits(1).Prints("SSL_CERT_FILE")

	w.Write("authority.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))
	w.env = append(w.env, "SSL_CERT_FILE="+filepath.Join(w.dir, "authority.pem"))
	w.Run("send", "Hi.").Prints("Hello.")
}
