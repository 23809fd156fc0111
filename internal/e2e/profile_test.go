//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const illustrator = `
[profiles.illustrator]
instructions = "Draw everything."
model = "compat/painter"
tools = ["read", "channel_*"]
`

func TestASendUnderAProfileFromTheConfigReachesItsOwnSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("Hello.").
		Calls("channel_send", map[string]any{"channel": "builtin.web", "attachments": []string{"plot.png"}}).Says("Sent."))
	w.Configure(illustrator)
	w.Write("plot.png", picture(8))
	own := w.Run("send", "--json", "hello").Result().SessionID
	w.Run("send", "--deliver", "--key", "k", "--session", own, "first")
	w.Run("sessions", "backup", own, "copy.db")
	latest := w.Run("sessions", "import", "copy.db")

	result := w.Run("send", "--json", "--session", own, "--profile", "illustrator", "--allow", "channel_send", "draw").Result()
	request := w.model.Requests()[1]
	equal(t, "the model", request.Model, "painter")
	equal(t, "the tools", strings.Join(request.Tools, " "), "read channel_list channel_send")
	equal(t, "instructed", strings.Contains(request.Messages[0].Text, "Draw everything."), true)
	deliveries := only[transcript.Delivery](w.Journal(own))
	equal(t, "the delivery", deliveries[1].ID, result.Deliveries[0])
	equal(t, "its origin", deliveries[1].Origin.Session, own)
	equal(t, "the other session's deliveries", len(only[transcript.Delivery](w.Journal(latest.Line()))), 1)
}

func TestABadProfileOrEffortIsAUsageError(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{})
	says := func(text string, args ...string) {
		t.Helper()
		waitForText(t, w.Start(append(args, "hi")...).Exits(2).Stderr.String, text)
	}
	says("the profiles are build, guest, reviewer", "send", "--profile", "critic")
	says("use one of off, low", "send", "--effort", "huge")
	equal(t, "sessions", len(w.Sessions()), 0)
	w.Configure("[profiles.p]\ntools = [\"bash\"]\n")
	says(`profiles.p.tools: there is no tool "bash"`, "send")
}

func TestTheReadOnlyCallsOfAReplyRunTogetherAndTheOthersInOrder(t *testing.T) {
	t.Parallel()
	var met sync.WaitGroup
	met.Add(3)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		met.Done()
		met.Wait() // so calls made one by one would never end
		_, _ = io.WriteString(w, "page "+r.URL.Path)
	}))
	defer site.Close()
	type args = map[string]any
	w := newWorld(t, modeltest.Calls("fetch", args{"url": site.URL + "/1"}).And("fetch", args{"url": site.URL + "/2"}).And("fetch", args{"url": site.URL + "/3"}).
		And("write", args{"path": "new.txt", "content": "written"}).And("read", args{"path": "new.txt"}).Says("Done."))
	w.Run("send", "--yes", "go")
	results := w.model.Requests()[1].Messages[3:]
	for i, want := range map[int]string{0: "page /1", 1: "page /2", 2: "page /3", 4: "written"} {
		equal(t, fmt.Sprintf("%q in %q", want, results[i].Text), strings.Contains(results[i].Text, want), true)
	}
}

func TestTheResultIsPricedByTheConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Then(modeltest.Step{Text: "Hi.", Usage: &modeltest.Usage{Input: 250_000, Output: 125_000}}))
	w.Configure("[models.\"compat/scripted\"]\ncontext_window = 500000\nprice = { input = 2, output = 8 }\n")
	w.Run("send", "--json", "hi").Prints(`"cost_usd":1.5`, `"context":{"tokens":375000,"window":500000}`)
}

func TestAStoredKeyThatACommandPrintsIsInNoFileButItsOwn(t *testing.T) {
	t.Parallel()
	const key = "sk-or-0123456789abcdef"
	w := newWorld(t, modeltest.Calls("shell", map[string]any{"command": `env; grep -rh sk-or- "$AGENT_HOME" --exclude-dir sessions`}).Says("Done."))
	login := w.Command("login", "openrouter")
	login.Stdin = strings.NewReader(key + "\n")
	start(t, login).Exits(0)
	sent := w.Run("send", "--json", "--yes", "go").Prints("[key removed]")
	id := sent.Result().SessionID

	texts := []string{sent.Stdout.String(), string(w.model.Requests()[1].Body), w.Run("doctor").Stdout.String()}
	for _, format := range []string{"md", "html"} {
		texts = append(texts, w.Run("sessions", "export", id, "--format", format).Stdout.String())
	}
	files, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", id+".*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		texts = append(texts, string(data))
	}
	equal(t, "the session's files", len(files) >= 2, true)
	equal(t, "the first text with the key", slices.IndexFunc(texts, func(text string) bool { return strings.Contains(text, key) }), -1)
}

func TestSendExpandsAPromptFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("One.").Says("Two."))
	w.Write(".agents/prompts/explain.md", []byte("Explain $ARGUMENTS briefly."))
	w.Run("send", "/explain the store")
	w.Run("send", "/etc is a folder")
	equal(t, "the prompt", w.model.Requests()[0].Last().Text, "Explain the store briefly.")
	equal(t, "the prompt", w.model.Requests()[1].Last().Text, "/etc is a folder")
}
