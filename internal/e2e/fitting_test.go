//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const cutNote = "to fit the context window"

var landmarks = regexp.MustCompile(`landmark-\d+\.`)

// narrowWorld has a server that refuses a request of over window tokens, and whose
// summaries keep nothing but the landmarks. The config says that the window is stated.
func narrowWorld(t *testing.T, v vendor, window, stated int, answer func(model.Request) model.Step) *world {
	w := vendorWorld(t, model.Answers(func(req model.Request) model.Step {
		switch {
		case len(req.Body)/4+1500*len(carriedBy(req).images) > window:
			return model.Step{Status: http.StatusBadRequest, Message: v.overflow}
		case len(req.Tools) == 0:
			return model.Step{Text: "The gist. " + strings.Join(landmarks.FindAllString(req.Last().Text, -1), " ")}
		}
		return answer(req)
	}))
	w.StateWindow(v, stated)
	return w
}

func (w *world) StateWindow(v vendor, tokens int) {
	w.Configure(fmt.Sprintf("[models.%q]\ncontext_window = %d\n", v.name(), tokens))
}

// WriteLongFiles writes so many files of 46 KB, and returns their names.
func (w *world) WriteLongFiles(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("long%d.txt", i))
		w.Write(names[i], fmt.Appendf(nil, "start of %d.\n%send of %d.\n", i, strings.Repeat(strings.Repeat("wörd ", 15)+"\n", 480), i))
	}
	return names
}

// readsOnRequest reads the files when it is told to, and otherwise says that it is done.
func readsOnRequest(names *[]string) func(model.Request) model.Step {
	return func(req model.Request) model.Step {
		if last := req.Last(); last.Role == "user" && strings.HasSuffix(last.Text, "read them all") {
			return thinksAndReads("", *names...)
		}
		return model.Step{Text: "Done."}
	}
}

func requireCutResults(t *testing.T, req model.Request, count int) {
	t.Helper()
	results := carriedBy(req).results
	equal(t, "the number of results", len(results), count)
	for i, result := range results {
		requireInOrder(t, result, fmt.Sprintf("start of %d.", i), cutNote, fmt.Sprintf("end of %d.", i))
	}
	mentions(t, req.Messages[1].Text, "read them all")
}

func requireSameBeginning(t *testing.T, earlier, later model.Request) {
	t.Helper()
	equal(t, "the request's beginning", fmt.Sprint(later.Messages[:len(earlier.Messages)]), fmt.Sprint(earlier.Messages))
}

func TestResultsThatExceedTheWindowAreCutAndStayAsTheyWereSent(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		var names []string
		w := narrowWorld(t, v, 32_000, 32_000, readsOnRequest(&names))
		names = w.WriteLongFiles(14)
		events := w.Ask(v, "read them all").Events()
		cut := w.LastRequest()
		requireCutResults(t, cut, 14)
		equal(t, "the number of requests", len(w.model.Requests()), 2)
		mentions(t, fmt.Sprint(only[transcript.Notice](events)), "14 long results", cutNote)
		for _, result := range only[transcript.ToolResult](events) {
			omits(t, result.Text, cutNote)
		}
		w.Ask(v, "thanks")
		requireSameBeginning(t, cut, w.LastRequest())
	})
}

func TestACompactionKeepsThePromptAndTheResultsThatTheModelHasNotSeen(t *testing.T) {
	for name, stated := range map[string]int{"before the request": 16_000, "after an overflow": 1_000_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var names []string
			v := vendors[3]
			w := narrowWorld(t, v, 16_000, stated, readsOnRequest(&names))
			names = w.WriteLongFiles(14)
			w.Ask(v, strings.Repeat("old words ", 2000))
			equal(t, "the compactions", len(only[transcript.Compaction](w.Ask(v, "read them all").Events())), 1)
			requireCutResults(t, w.LastRequest(), 14)
			omits(t, string(w.LastRequest().Body), "old words")
		})
	}
}

func TestThePromptOutlastsEveryCompactionOfItsTurn(t *testing.T) {
	t.Parallel()
	v, rounds := vendors[3], 0
	w := narrowWorld(t, v, 16_000, 16_000, func(req model.Request) model.Step {
		if !strings.Contains(req.Messages[1].Text, "the exact prompt") {
			return model.Step{Text: "What was the prompt?"}
		}
		if rounds++; rounds > 4 {
			return model.Step{Text: "Done."}
		}
		return thinksAndReads("", fmt.Sprintf("long%d.txt", rounds-1))
	})
	w.WriteLongFiles(4)
	run := w.Ask(v, "the exact prompt")
	equal(t, "the answer", run.Result().Text, "Done.")
	equal(t, "the compactions", len(only[transcript.Compaction](run.Events())), 3)
	mentions(t, w.LastRequest().Last().Text, "start of 3.")
}

func TestASubagentsResultsAreCutToItsWindow(t *testing.T) {
	t.Parallel()
	var names []string
	v := vendors[3]
	w := narrowWorld(t, v, 16_000, 16_000, func(req model.Request) model.Step {
		if req.Last().Text == "delegate" {
			return model.Step{Calls: []model.Call{callOf("task", args{"prompt": "read them all"})}}
		}
		return readsOnRequest(&names)(req)
	})
	names = w.WriteLongFiles(5)
	w.Ask(v, "delegate")
	requireCutResults(t, w.model.Requests()[2], 5)
}

func TestTheResultOfACallThatFillsTheWindowReachesTheModel(t *testing.T) {
	t.Parallel()
	v := vendors[3]
	w := narrowWorld(t, v, 16_000, 16_000, func(req model.Request) model.Step {
		if req.Last().Text == "write it down" {
			return model.Step{Calls: []model.Call{callOf("write", args{"path": "big.txt", "content": strings.Repeat("a line\n", 20_000)})}}
		}
		return model.Step{Text: "Done."}
	})
	w.Ask(v, "--yes", "write it down")
	requireInOrder(t, w.LastRequest().Last().Text, "The gist.", "write it down", "Wrote big.txt")
}

func TestAFileWhoseReadWasCutIsNotOverwritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("read", args{"path": "long0.txt"}).Calls("write", args{"path": "long0.txt", "content": "less"}).Says("Done."))
	w.StateWindow(vendors[3], 12_000)
	w.WriteLongFiles(1)
	w.Run("send", "--yes", "shorten it")
	w.ModelGot(cutNote, "nothing was written")
}

func TestImagesThatExceedTheWindowAreLeftOutByName(t *testing.T) {
	t.Parallel()
	var names []string
	v := vendors[0]
	w := narrowWorld(t, v, 16_000, 16_000, readsOnRequest(&names))
	for i := range 17 {
		names = append(names, fmt.Sprintf("p%d.png", i))
		w.Write(names[i], picture(i+1))
	}
	w.Ask(v, "read them all")
	got := carriedBy(w.LastRequest())
	equal(t, "the number of results", len(got.results), 17)
	requireFiles(t, got.images[:2], picture(1), picture(2))
	mentions(t, got.results[16], "p16.png is left out", cutNote)
}

func TestAMessageThatExceedsTheWindowFailsAndLeavesTheSessionUsable(t *testing.T) {
	t.Parallel()
	v := vendors[3]
	w := narrowWorld(t, v, 8000, 8000, parrots)
	huge := w.Command("send", "--json")
	huge.Stdin = strings.NewReader(strings.Repeat("a line of a log\n", 60_000))
	result := start(t, huge).Exits(1).Result()
	equal(t, "the code", result.ErrorCode, transcript.ContextError)
	mentions(t, result.Error, "the message alone", "put it in a file")

	run := w.Ask(v, "say hi")
	equal(t, "the answer", run.Result().Text, "re: say hi")
	mentions(t, fmt.Sprint(only[transcript.Notice](run.Events())), "only its start and its end")
	equal(t, "the number of requests", len(w.model.Requests()), 3)
}

func TestEveryMessageReachesTheSummariser(t *testing.T) {
	for name, c := range map[string]struct {
		window, stated int
		command        bool
	}{
		"with /compact":     {12_000, 12_000, true},
		"when nearly full":  {12_000, 12_000, false},
		"after an overflow": {12_000, 1_000_000, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The conversation is held with a roomier model.
			v, roomy := vendors[3], model.Serve(t, model.Answers(func(model.Request) model.Step { return model.Step{Text: "Noted."} }))
			w := narrowWorld(t, v, c.window, c.stated, parrots)
			w.Connect(vendors[0], roomy)
			var marks []string
			for turn, count := range []int{5, 30, 5} { // The second message alone exceeds the window.
				var message string
				for range count {
					marks = append(marks, fmt.Sprintf("landmark-%d.", len(marks)))
					message += marks[len(marks)-1] + strings.Repeat(" wörd", 400) + " "
				}
				w.Run(slices.Concat([]string{"send", "-m", vendors[0].name(), message}, []string{"-c"}[:min(turn, 1)])...)
			}
			if c.command {
				w.StartTUI("-c", "-m", v.name()).Submit("/compact").Sees("Compacted.").Submit("go on").Sees("re: go on")
			} else {
				w.Run("send", "-c", "-m", v.name(), "go on")
			}
			requireInOrder(t, string(w.LastRequest().Body), marks...)
		})
	}
}

func TestAWriteAfterAReadThatWasCutToFitAdvisesRanges(t *testing.T) {
	t.Parallel()
	var names []string
	v := vendors[3]
	w := narrowWorld(t, v, 32_000, 32_000, func(req model.Request) model.Step {
		if len(carriedBy(req).results) == len(names) {
			return model.Step{Calls: []model.Call{{Name: "write", Arguments: `{"path":"long0.txt","content":""}`}}}
		}
		return readsOnRequest(&names)(req)
	})
	names = w.WriteLongFiles(4)
	w.Ask(v, "read them all")
	requireInOrder(t, w.LastRequest().Last().Text, "cut to fit", "nothing was written", "in ranges", "use edit")
}
