//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
)

func TestFetchAsksOnceForEachOrigin(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, other.URL+"/new", http.StatusFound)
			return
		}
		fmt.Fprint(w, "<html><h1>Manual</h1>")
	}))
	defer site.Close()
	w := newWorld(t, model.Calls("fetch", args{"url": site.URL + "/manual"}).Calls("fetch", args{"url": site.URL + "/moved"}).
		Calls("fetch", args{"url": other.URL + "/new"}).Says("Finished."))

	term := w.StartTUI("look it up")
	term.Approval(site.URL+"/manual", "fetch("+site.URL+"/*)").AllowForSession()
	term.Approval("fetch(" + other.URL + "/*)").Deny().Sees("Finished.")
	requireInOrder(t, string(w.model.Requests()[3].Body), "# Manual", "redirects to "+other.URL, "denied by the user")
	equal(t, "that the other origin was reached", reached.Load(), false)
}

var runningJob = regexp.MustCompile(`Job (\w+) is running`)

// awaitsJob waits for the end of a job that the last result reports as running, and otherwise says "Done."
func awaitsJob(r model.Request) model.Step {
	results := carriedBy(r).results
	if found := runningJob.FindStringSubmatch(results[len(results)-1]); found != nil {
		return model.Step{Calls: []model.Call{callOf("job", args{"id": found[1], "wait_seconds": 600})}}
	}
	return model.Step{Text: "Done."}
}

// startsStubbornJob starts a job whose child ignores every signal that it can.
var startsStubbornJob = model.Calls("shell", args{"command": `trap "" TERM HUP INT; sleep 300 & echo $! > child; wait`, "background": true})

// stubbornJob starts that job. Then it reads the job whenever the user speaks, and repeats each result.
var stubbornJob = startsStubbornJob.Answers(func(r model.Request) model.Step {
	if r.Last().Role == "tool" {
		return model.Step{Text: fmt.Sprintf("Result %d: %s", len(r.Messages)/4, r.Last().Text)}
	}
	id := runningJob.FindSubmatch(r.Body)[1]
	return model.Step{Calls: []model.Call{{Name: "job", Arguments: fmt.Sprintf(`{"id":%q}`, id)}}}
})

func TestAJobOutlivesItsTurnButNotTheTerminal(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*terminal){
		"quitting":             func(term *terminal) { term.Quit() },
		"closing the terminal": (*terminal).Close,
		"SIGKILL":              func(term *terminal) { term.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, stubbornJob)
			term := w.StartTUI("serve")
			term.Approval("in the background", "sleep 300").Allow().Sees("Result 1:")
			child := w.Child()
			term.Submit("and now?").Sees("Result 2: (no new output)")
			check(t, syscall.Kill(child, 0))

			end(term)
			waitUntilGone(t, child)
			w.Run("send", "-c", "and now?").Prints("after a restart")
		})
	}
}

func TestAJobEndsWithItsSend(t *testing.T) {
	t.Parallel()
	started := make(chan struct{})
	w := newWorld(t, startsStubbornJob.Waits(started).Says("Serving."))
	sent, child := w.Start("send", "--yes", "serve"), w.Child()
	close(started)
	sent.Exits(0)
	w.ModelGot("is running")
	waitUntilGone(t, child)
}

func TestNoOutputAndEndlessOutputBothLeaveAValidRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "true"}).And("shell", args{"command": "seq 1 50000000"}).Says("Done."))
	w.Run("send", "--yes", "go").Prints("Done.")
	request := w.model.Requests()[1]
	requireInOrder(t, string(request.Body), "(no output)", `1\n2\n3\n`, "MiB of output is cut here", `49999999\n50000000`)
	equal(t, "that the result is within 50 KiB", len(request.Last().Text) <= 50<<10, true)
}
