//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func (term *terminal) FinishHeadless() *terminal {
	term.t.Helper()
	return term.Press("C-d").Sees("Quit?").Press("Down", "Down").Sees("❯ Finish headless").Press("Enter")
}

// Results waits until a session has n results and no owner, and returns its journal.
func (w *world) Results(id string, n int) []transcript.Event {
	w.t.Helper()
	eventually(w.t, func() string {
		if len(only[transcript.Result](w.Journal(id))) < n || strings.Contains(w.Run("sessions", "list").Stdout.String(), "(open)") {
			return "the runs have not ended"
		}
		return ""
	})
	return w.Journal(id) // This takes the lock, and so waits for the last owner's last write.
}

func TestAWorktreeIsOpenedFromTheTerminalBesideARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Hangs("At it").Calls("shell", shellCall("touch made")).Says("Made it."))
	w.commitAFile()
	term := w.StartTUI("long job").Sees("At it").Submit("/worktree side").Sees("agent-side", "⎇ side", "goes on in the background").Submit("make it")
	term.Approval("touch made")
	watcher := w.StartTUI().Submit("/sessions").Sees("worktree side · waiting for you · in another terminal", "working · in another terminal")
	term.Approval("touch made").Allow().SeesIdle("Made it.")
	watcher.Sees("worktree side · done · in another terminal")
	waitForText(t, w.Start("worktrees", "remove", "side").Exits(1).Stderr.String, "is open in it")
	w.Run("worktrees", "list").Prints("1 untracked file (made)")
	equal(t, "the checkout's status", w.Git("status", "--short"), "")

	w.StartTUI("--worktree=unused").Sees("agent-unused").Quit()
	equal(t, "the branch of a worktree that was never used", w.Git("branch", "--list", "agent-unused"), "")
}

func TestARunIsFinishedHeadlessAfterItsCallThoughTheTerminalCloses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", shellCall("echo one >> log; until [ -e go ]; do sleep 0.05; done")).
		Calls("shell", shellCall("echo two >> log")).Calls("write", args{"path": "asked.txt", "content": "x"}).Says("Over.").Says("And the next."))
	term := w.StartTUI("--allow", "shell", "work")
	waitForText(t, func() string { log, _ := os.ReadFile(filepath.Join(w.dir, "log")); return string(log) }, "one")
	id := w.Sessions()[0]
	w.Configure("permissions.allow = ['edit']") // The run must not gain this.
	term.Submit("!echo three >> log").Sees("1 queued").FinishHeadless().Sees("agent --session "+id, "A call is still running")
	term.run("kill-server")
	w.Write("go", nil)

	results := only[transcript.Result](w.Results(id, 2))
	equal(t, "the run's status", results[0].Status, transcript.Blocked)
	equal(t, "the run's text", results[0].Text, "Over.")
	equal(t, "the calls that ran", string(contentOf(t, filepath.Join(w.dir, "log"))), "one\ntwo\nthree\n")
	equal(t, "the changed files", strings.Join(results[0].ChangedFiles, " "), "go log")
}

func TestARunThatIsFinishedHeadlessKeepsItsModeAndIsFollowed(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	w := newWorld(t, modeltest.Hangs("Given up").Then(modeltest.Step{Text: "Asked again"}).And("write", args{"path": "a.txt", "content": "x"}).
		Waits(finish).Says("Over.").Answers(parrots))
	term := w.StartTUI("--mode", "accept-edits").Press("BTab").Sees("[plan").Submit("think").Sees("Given up")
	term.FinishHeadless().Sees("[exit 0]").Close()

	follower := w.InTerminal("-c").Sees("Following it", "› think", "Asked again")
	w.InTerminal("-c").Sees("Following it").Signal(syscall.SIGINT).Sees("[exit 130]")
	close(finish)
	follower.Sees("Over.", "denied while planning", "[plan").Lacks("Given up")
	equal(t, "the status", only[transcript.Result](w.Journal(w.Sessions()[0]))[0].Status, transcript.Completed)
}

func TestEveryRunOfTheTerminalIsFinishedHeadlessInItsOwnFolder(t *testing.T) {
	t.Parallel()
	quit := make(chan struct{})
	w := newWorld(t, modeltest.Answers(func(r modeltest.Request) modeltest.Step {
		switch {
		case r.Last().Role != "user":
			return modeltest.Step{Text: "Over."}
		case strings.Contains(r.Last().Text, "delegate"):
			return modeltest.Step{Calls: []modeltest.Call{{Name: "task", Arguments: `{"name":"Help","prompt":"write it"}`}}}
		}
		return modeltest.Step{Wait: quit, Calls: []modeltest.Call{{Name: "shell", Arguments: `{"command":"echo once >> log"}`}}}
	}))
	w.commitAFile()
	term := w.StartTUI("--yes", "delegate it").Sees("Help").Submit("/worktree side").Sees("⎇ side").Submit("write it").Sees("Esc to interrupt")
	term.FinishHeadless().Sees("Finishing “delegate it”", "Finishing “write it”", "A call is still running")
	close(quit)
	term.Sees("[exit 0]")
	for _, id := range w.Sessions() {
		result := only[transcript.Result](w.Results(id, 1))[0]
		equal(t, "the result", string(result.Status)+" "+strings.Join(result.ChangedFiles, " "), "completed log")
	}
	equal(t, "the checkout's log", string(contentOf(t, filepath.Join(w.dir, "log"))), "once\n")
	w.Run("worktrees", "list").Prints("1 untracked file (log)")
}

func TestFinishingHeadlessBlocksWhatIsBeingAsked(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]modeltest.Script{
		"touch made": modeltest.Calls("shell", shellCall("touch made")),
		"Go on?":     modeltest.Calls("ask_user", args{"question": "Go on?", "format": "confirm"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, script.Says("Without it."))
			w.StartTUI("work").Sees(name, "Waiting for you").Submit("/quit").Sees("Quit?").Press("Down", "Down").Sees("❯ Finish headless").Press("Enter").Sees("[exit 0]")
			result := only[transcript.Result](w.Results(w.Sessions()[0], 1))[0]
			equal(t, "the status", result.Status, transcript.Blocked)
			equal(t, "the text", result.Text, "Without it.")
		})
	}
}

func TestAShellPromptsAgainWhileTheLastCallRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", shellCall("echo started; until [ -e go ]; do sleep 0.05; done")).Says("Over."))
	term := w.inTerminal("env", "PS1=ready>", need.Program(t, "bash"), "--norc", "-i").Sees("ready>").Submit(binary+" --yes work").Sees("Working", "sleep 0.05")
	id := w.Sessions()[0]
	term.FinishHeadless().Sees("Stopped").Submit("until jobs | grep -q Running; do sleep 0.05; done; echo $((6*7))nd").Sees("42nd").Submit(binary + " -c").Sees("Following it").Close()
	w.Write("go", nil)
	equal(t, "the status", only[transcript.Result](w.Results(id, 1))[0].Status, transcript.Completed)
}

func TestTheQuestionAboutQuittingGoesWithTheRun(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	w := newWorld(t, modeltest.Script{}.Waits(finish).Says("Over."))
	term := w.StartTUI("work").Sees("Working").Press("C-d").Sees("Quit?", "● work")
	close(finish)
	term.Sees("To continue", "[exit 0]")
}

func TestASessionInAnotherTerminalIsFollowedUntilItIsFree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	first := w.StartTUI("one").SeesIdle("re: one")
	second := w.InTerminal("-c").Sees("follow]").Submit("follow").Sees("Following it")
	first.Submit("two").SeesIdle("re: two").Quit()
	second.Sees("re: one", "re: two", "Message the agent").Submit("three").Sees("re: three")
	equal(t, "the prompts", w.Prompts(w.Sessions()[0]), "one|two|three")
}

func TestThePageShowsStatesAndRunsASessionInItsWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("One.").Hangs("At it").Says("Two.").Calls("write", args{"path": "made.txt", "content": "x"}).Says("Written."))
	w.commitAFile()
	side := w.Run("send", "--json", "--worktree=side", "Aside").Result().SessionID
	w.Start("send", "--json", "Elsewhere").Line()
	eventually(t, func() string { return strings.TrimPrefix(strconv.Itoa(len(w.model.Requests())), "2") })
	w.NewSession("Latest")

	tab := openPage(t, w.Start("companion", "--no-open", "--mode", "accept-edits").Line()).Sees("Two.", "Working", "In a script")
	tab.Has(`[...document.querySelectorAll('[data-session="`+side+`"] small span')].map((mark) => mark.textContent).join()`, "Done,Worktree side")
	tab.Click("Aside").Sees("One.").Submit("write").Sees("Written.")
	w.Run("worktrees", "list").Prints("1 untracked file (made.txt)")
}
