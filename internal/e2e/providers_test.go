//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"net/http"
	"slices"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// vendor is a provider with one of its models, and the words of its errors.
type vendor struct {
	provider, id       string
	api                model.API
	keyEnv, urlEnv     string
	overflow, badImage string
}

var vendors = []vendor{
	{"anthropic", "claude-opus-5-5", model.Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL",
		"prompt is too long: 1000100 tokens > 1000000 maximum", "Could not process image"},
	{"openai", "gpt-5", model.Responses, "OPENAI_API_KEY", "OPENAI_BASE_URL",
		"Your input exceeds the context window of this model.", "The image data you provided does not represent a valid image."},
	{"gemini", "gemini-3.1-pro-preview", model.Gemini, "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL",
		"The input token count (1048600) exceeds the maximum number of tokens allowed (1048576).", "Unable to process input image."},
	{"compat", "scripted", model.Chat, "AGENT_API_KEY", "AGENT_BASE_URL",
		"This model's maximum context length is 128000 tokens.", "Invalid image."},
}

func (v vendor) name() string { return v.provider + "/" + v.id }
func (v vendor) key() string  { return "secret-of-" + v.provider }

func (v vendor) with(id string) vendor {
	v.id = id
	return v
}

func (v vendor) urlAt(server *model.Server) string {
	if v.api == model.Anthropic || v.api == model.Gemini {
		return server.Root
	}
	return server.URL
}

// Connect gives a vendor its key and a server.
func (w *world) Connect(v vendor, server *model.Server) {
	w.env = append(w.env, v.keyEnv+"="+v.key(), v.urlEnv+"="+v.urlAt(server))
}

var onePagePDF = []byte("%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\n%%EOF\n")

// vendorWorld has every vendor at its one server, and a file of each kind.
func vendorWorld(t *testing.T, script model.Script) *world {
	w := newWorld(t, script)
	for _, v := range vendors {
		w.Connect(v, w.model)
	}
	w.Write("notes.txt", []byte("pelican\n"))
	w.Write("one.png", picture(11))
	w.Write("two.png", picture(22))
	w.Write("paper.pdf", onePagePDF)
	return w
}

// forEachVendor includes the older models, whose rules differ.
func forEachVendor(t *testing.T, test func(*testing.T, vendor)) {
	t.Parallel()
	for _, v := range append(slices.Clip(vendors), vendors[0].with("claude-haiku-4-5"), vendors[2].with("gemini-2.5-flash")) {
		t.Run(v.id, func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

// Ask continues the session, if there is one, with a vendor's model.
func (w *world) Ask(v vendor, args ...string) *process {
	w.t.Helper()
	send := []string{"send", "--json", "-m", v.name(), "--effort", "high"}
	if len(w.model.Requests()) > 0 {
		send = append(send, "-c")
	}
	return w.Run(append(send, args...)...)
}

func (w *world) LastRequest() model.Request {
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func thinksAndReads(reasoning string, paths ...string) model.Step {
	step := model.Step{Reasoning: reasoning}
	for _, path := range paths {
		step.Calls = append(step.Calls, model.Call{Name: "read", Arguments: fmt.Sprintf(`{"path":%q}`, path)})
	}
	return step
}

// carried is what a request holds, over all its messages.
type carried struct {
	reasoning, results []string
	images, pdfs       [][]byte
}

func carriedBy(req model.Request) (c carried) {
	for _, m := range req.Messages {
		c.images, c.pdfs = append(c.images, m.Images...), append(c.pdfs, m.PDFs...)
		if m.Reasoning != "" {
			c.reasoning = append(c.reasoning, m.Reasoning)
		}
		if m.Role == "tool" {
			c.results = append(c.results, m.Text)
		}
	}
	return c
}

func requireFiles(t *testing.T, got [][]byte, want ...[]byte) {
	t.Helper()
	if !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("the model got the files %.40q, not %.40q", got, want)
	}
}

func TestEachAPICarriesReasoningParallelCallsAndFiles(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		first := thinksAndReads("Three files.", "two.png", "notes.txt", "absent.txt")
		first.Text, first.Usage = "Looking.", &model.Usage{Input: 5000, Output: 40, Cached: 1000}
		last := model.Step{Reasoning: "All read.", Text: "A pelican.", Usage: &model.Usage{Input: 6000, Output: 20, Cached: 4000}}
		w := vendorWorld(t, model.Then(first).Then(last).Says("Welcome."))

		run := w.Ask(v, "--attach", "one.png", "--attach", "paper.pdf", "look")
		result, replies := run.Result(), only[transcript.Assistant](run.Events())
		equal(t, "the answer", result.Text, "A pelican.")
		result.Usage.Cost = 0
		equal(t, "the usage", result.Usage, transcript.Usage{InputTokens: 11000, OutputTokens: 60, CachedTokens: 5000})
		equal(t, "the first reply", replies[0].Text, "Looking.")
		equal(t, "its reasoning", replies[0].Reasoning[0].Text, "Three files.")

		req := w.LastRequest()
		got := carriedBy(req)
		equal(t, "the API", req.API, v.api)
		equal(t, "the model", req.Model, v.id)
		equal(t, "the reasoning sent back", fmt.Sprint(got.reasoning), "[Three files.]")
		equal(t, "the number of results", len(got.results), 3)
		requireInOrder(t, strings.Join(got.results, "\n"), "two.png", "pelican", "absent.txt")
		requireFiles(t, got.images, picture(11), picture(22))
		requireFiles(t, got.pdfs, onePagePDF)

		// Another process builds the next request from the journal.
		w.Ask(v, "thanks")
		equal(t, "the reasoning of the stored session", fmt.Sprint(carriedBy(w.LastRequest()).reasoning), "[Three files. All read.]")
		equal(t, "the request's beginning", fmt.Sprint(w.LastRequest().Messages[:len(req.Messages)]), fmt.Sprint(req.Messages))
	})
}

func TestEachAPIIsTriedAgainVisibly(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		cut := thinksAndReads("Half a thought.", "notes.txt")
		cut.Cut = true
		w := vendorWorld(t, model.Then(model.Step{Status: http.StatusTooManyRequests, Message: "Slow down.", RetryAfter: "1"}).Then(cut).
			Then(model.Step{Text: "Half", Status: http.StatusInternalServerError, Message: "Internal server error", Late: true}).Says("Whole."))
		run := w.Ask(v, "hello")
		equal(t, "the answer", run.Result().Text, "Whole.")
		// An SDK that retried by itself would leave a failure without its notice.
		requireInOrder(t, fmt.Sprint(only[transcript.Notice](run.Events())), "Slow down", "(2 of 10)", "(3 of 5)", "(4 of 5)")
		equal(t, "the number of calls run", len(only[transcript.ToolResult](run.Events())), 0)
		equal(t, "the last request", string(w.LastRequest().Body), string(w.model.Requests()[0].Body))
	})
}

// requireOneRefusalAtMost follows a change to a conversation's beginning. The newer
// Claudes then refuse their earlier thinking, and the request goes again without it.
func requireOneRefusalAtMost(t *testing.T, w *world) {
	t.Helper()
	if n := w.model.Excuse("bound to a different conversation"); n > 1 {
		t.Errorf("stale thinking was sent %d times", n)
	}
}

func TestEachAPIsOverflowIsCompactedAndTriedAgain(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		old := model.Step{Reasoning: "An old thought.", Text: strings.Repeat("An old reply. ", 500)}
		w := vendorWorld(t, model.Then(old).Then(thinksAndReads("A new thought.", "notes.txt")).
			Fails(http.StatusBadRequest, v.overflow).Says("The gist.").Says("It fits."))
		w.Ask(v, "hello")
		equal(t, "the answer", w.Ask(v, "go on").Result().Text, "It fits.")
		requireOneRefusalAtMost(t, w)
		if body := string(w.LastRequest().Body); !strings.Contains(body, "The gist.") || strings.Contains(body, "An old reply.") {
			t.Errorf("the model's window did not move: %s", body)
		}
	})
}

func TestAnImageThatAnAPIRefusesBecomesANote(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		w := vendorWorld(t, model.Then(thinksAndReads("A picture.", "one.png")).Fails(http.StatusBadRequest, v.badImage).Says("No picture.").Says("Still here."))
		equal(t, "the answer", w.Ask(v, "look").Result().Text, "No picture.")
		equal(t, "the next answer", w.Ask(v, "go on").Result().Text, "Still here.")
		requireFiles(t, carriedBy(w.LastRequest()).images)
		requireInOrder(t, string(w.LastRequest().Body), "one.png is left out")
	})
}

func TestEachAPITakesAGIF(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		var file bytes.Buffer
		if err := gif.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4)), nil); err != nil {
			t.Fatal(err)
		}
		w := vendorWorld(t, model.Then(thinksAndReads("A picture.", "a.gif")).Says("Black."))
		w.Write("a.gif", file.Bytes())
		equal(t, "the answer", w.Ask(v, "--attach", "a.gif", "look").Result().Text, "Black.")
		equal(t, "the number of images", len(carriedBy(w.LastRequest()).images), 2)
	})
}

func TestEachAPIGoesOnAfterAReplyThatRanOut(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		// The output ends in a call, then in the reasoning.
		inCall := model.Step{Reasoning: "A file.", Text: "Reading.", Calls: []model.Call{{Name: "read", Arguments: `{"path":"notes.t`}}, Finish: "length"}
		steps := map[string]model.Step{"call": inCall, "reasoning": {Reasoning: "On and on", Finish: "length"}}
		w := vendorWorld(t, model.Answers(func(r model.Request) model.Step {
			if step, ok := steps[r.Last().Text]; ok {
				return step
			}
			return model.Step{Text: "Still here."}
		}))
		for _, result := range only[transcript.ToolResult](w.Ask(v, "call").Events()) {
			equal(t, "the half-written call", result.State, transcript.CallFailed)
		}
		w.Ask(v, "reasoning")
		equal(t, "the answer", w.Ask(v, "go on").Result().Text, "Still here.")
	})
}

func TestEachAPIGoesOnAfterAChangeOfInstructions(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		w := vendorWorld(t, model.Then(thinksAndReads("A file.", "notes.txt")).Says("Read.").Says("Still here."))
		w.Ask(v, "look")
		w.Write("AGENTS.md", []byte("Answer in verse.\n"))
		equal(t, "the answer", w.Ask(v, "go on").Result().Text, "Still here.")
		requireOneRefusalAtMost(t, w)
		requireInOrder(t, w.LastRequest().Messages[0].Text, "Answer in verse.")
	})
}

func TestOneSessionGoesThroughEveryProvider(t *testing.T) {
	t.Parallel()
	// Each call ID is one that its own API takes, and some other does not.
	oddIDs := map[model.API]string{model.Chat: "functions.read:", model.Responses: "call_" + strings.Repeat("x", 50)}
	tour := slices.Concat(vendors, vendors)
	var script model.Script
	for i, v := range tour {
		step := thinksAndReads(fmt.Sprint(v.provider, " plans ", i), "notes.txt", "one.png")
		if id := oddIDs[v.api]; id != "" {
			step.Calls[0].ID = fmt.Sprint(id, i)
		}
		script = script.Then(step).Then(model.Step{Reasoning: fmt.Sprint(v.provider, " concludes ", i), Text: fmt.Sprint("Answer ", i)})
	}
	w := vendorWorld(t, script)
	thoughts := map[string][]string{}
	for i, v := range tour {
		equal(t, "the answer", w.Ask(v, fmt.Sprint("Question ", i)).Result().Text, fmt.Sprint("Answer ", i))
		req := w.LastRequest()
		got := carriedBy(req)
		own := slices.Concat(thoughts[v.provider], []string{fmt.Sprint(v.provider, " plans ", i)})
		equal(t, "the API", req.API, v.api)
		equal(t, "the number of results", len(got.results), 2*(i+1))
		equal(t, "the number of images", len(got.images), i+1)
		equal(t, "the reasoning sent to "+v.provider, fmt.Sprint(got.reasoning), fmt.Sprint(own))
		for _, other := range vendors {
			if other != v && bytes.Contains(req.Body, []byte(other.provider+" plans")) {
				t.Errorf("%s got the reasoning of %s as text", v.provider, other.provider)
			}
		}
		thoughts[v.provider] = append(own, fmt.Sprint(v.provider, " concludes ", i))
	}
	equal(t, "the number of sessions", len(w.Sessions()), 1)
}

func TestAKeyReachesOnlyItsOwnProvider(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	// The SDKs look for these by themselves.
	for _, name := range []string{"ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "OPENAI_ADMIN_KEY"} {
		w.env = append(w.env, name+"=secret-of-an-sdk")
	}
	// Beside each vendor is a provider of the user's own, which speaks its API and has no key.
	servers, keys, toml := map[string]*model.Server{}, map[string]string{}, ""
	for _, v := range vendors {
		twin := "like-" + v.provider
		servers[v.name()], servers[twin+"/m"] = model.Serve(t, model.Says("Hello.")), model.Serve(t, model.Says("Hello."))
		keys[v.name()] = v.key()
		w.Connect(v, servers[v.name()])
		toml += fmt.Sprintf("[providers.%s]\napi = %q\nbase_url = %q\n", twin, v.api, v.urlAt(servers[twin+"/m"]))
	}
	w.Configure(toml)
	for name, server := range servers {
		run := w.Run("send", "--json", "-m", name, "hello")
		req := server.Requests()[0]
		all := fmt.Sprint(req.Header, string(req.Body))
		if key := keys[name]; key != "" {
			equal(t, "the key of "+name, req.Key, key)
			all = strings.ReplaceAll(all, key, "")
		}
		if all += fmt.Sprint(&run.Stdout, &run.Stderr); strings.Contains(all, "secret-of-") {
			t.Errorf("a key went astray with %s: %s", name, all)
		}
	}
}
