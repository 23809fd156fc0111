//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// eightAtOnce starts eight processes, and requires all of them to succeed.
func (w *world) eightAtOnce(arguments func(i int) []string) (all []*process) {
	w.t.Helper()
	for i := range 8 {
		all = append(all, w.Start(arguments(i)...))
	}
	for _, p := range all {
		p.Exits(0)
	}
	return all
}

// Streams waits until the deltas of --json add up to the text, however they are cut.
func (p *process) Streams(text string) *process {
	p.t.Helper()
	waitForText(p.t, func() (joined string) {
		for _, delta := range only[transcript.Delta](p.Events()) {
			joined += delta.Text
		}
		return joined
	}, text)
	return p
}

// Prompts is the texts of a session's messages that have run, joined by "|".
func (w *world) Prompts(id string) string {
	w.t.Helper()
	var texts []string
	for _, message := range only[transcript.User](w.Journal(id)) {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, "|")
}

// OwnersSocket is where the process that has the session serves.
func (w *world) OwnersSocket(id string) string {
	w.t.Helper()
	return decode[struct{ Owner struct{ Socket string } }](w.t, string(contentOf(w.t, w.sidecar(id)))).Owner.Socket
}

func TestEightSendsAtOnceInANewDataFolderGetASessionEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.env = append(w.env, "AGENT_HOME="+filepath.Join(w.home, "not", "yet"))
	for i, p := range w.eightAtOnce(func(i int) []string { return []string{"send", "--json", strconv.Itoa(i)} }) {
		equal(t, "the reply", p.Result().Text, fmt.Sprint("re: ", i))
		equal(t, "the session's messages", w.Prompts(p.Result().SessionID), strconv.Itoa(i))
	}
	equal(t, "the number of sessions", len(w.Sessions()), 8)
}

func TestEightSendsAtOnceInOneSessionTakeTurns(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"idle", "in a TUI"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			id := w.NewSession("hello")
			if name == "in a TUI" {
				w.StartTUI("-c")
			}
			for i, p := range w.eightAtOnce(func(i int) []string { return []string{"send", "-c", strconv.Itoa(i)} }) {
				equal(t, "the reply", p.Stdout.String(), fmt.Sprintln("re:", i))
			}
			w.Lists(id)
			equal(t, "the number of requests", len(w.model.Requests()), 9)
			for i, request := range w.model.Requests() {
				equal(t, "the length of a request's history", len(request.Messages), 2+2*i)
			}
		})
	}
}

func TestOneKeyGivesOneTurnHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Only once."))
	send := []string{"send", "--json", "--key", "k", "hello"}
	all := w.eightAtOnce(func(int) []string { return send })
	first := all[0].Result()
	for _, p := range append(all, w.Run(send...)) {
		equal(t, "the reply", p.Result().Text, "Only once.")
		equal(t, "the message", p.Result().MessageID, first.MessageID)
	}
	w.Start("send", "--key", "k", "something else").Exits(2).Prints("other content")
	w.Start("send", "--key", "k", "--deliver", "hello").Exits(2).Prints("other content")
	w.Lists(first.SessionID)
	equal(t, "the session's messages", w.Prompts(first.SessionID), "hello")
}

func TestOneKeyGivesOneDeliveryHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.Write("plot.png", picture(10))
	deliver := []string{"send", "--deliver", "--key", "k", "--attach", "plot.png"}
	all := w.eightAtOnce(func(int) []string { return deliver })
	id := w.Sessions()[0]
	later := w.NewSession("a later session")
	for _, p := range append(all, w.Run(deliver...)) {
		equal(t, "the receipt", p.Line(), all[0].Line())
	}
	w.Write("plot.png", picture(11))
	w.Start(deliver...).Exits(2).Prints("other content")
	w.Lists(later, id)
	equal(t, "the number of records", len(w.Journal(id)), 1)
}

func TestAScriptsMessageJoinsTheTUIsQueueAndLeavesItsDraftAlone(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	w := newWorld(t, model.Waits(finish).Says("The first reply.").Hangs("The second, so far"))
	term := w.StartTUI("first").Sees("first").Type("my draft").Sees("my draft")

	sender := w.Start("send", "-c", "--json", "second").Prints(`"type":"queued"`)
	term.Sees("1 queued", "from a script: second", "my draft")
	close(finish)
	sender.Streams("The second, so far")
	term.Sees("The first reply.", "from a script", "The second, so far", "my draft").Press("Escape")
	equal(t, "the sender's reply", sender.Exits(130).Result().Text, "The second, so far")
	if strings.Contains(sender.Stdout.String(), "The first reply.") {
		t.Errorf("the sender got another's reply: %s", &sender.Stdout)
	}
}

func TestAScriptsCallIsApprovedInTheTUI(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "env echo approved"}).Says("It ran."))
	term := w.StartTUI()
	sender := w.Start("send", "-c", "run it").Prints("waiting for approval")
	term.Approval("$ env echo approved").Allow()
	equal(t, "the reply", sender.Exits(0).Stdout.String(), "It ran.\n")
	equal(t, "the call's result", strings.TrimSpace(w.model.Requests()[1].Last().Text), "approved")
}

func TestASenderRunsItsOwnMessageWhenTheTUILeavesItQueued(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Hangs("So far").Answers(parrots))
			term := w.StartTUI("first").Sees("So far").Submit("typed ahead").Sees("1 queued")
			sender := w.Start("send", "-c", "second").Prints("queued")
			term.Signal(signal)
			equal(t, "the reply", sender.Exits(0).Stdout.String(), "re: second\n")
			equal(t, "the messages that ran", w.Prompts(w.Sessions()[0]), "first|second")
			w.StartTUI("-c").Sees("re: second", "1 queued", "paused", "typed ahead")
		})
	}
}

func TestASenderThatGivesUpStopsItsOwnMessageAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("So far").Hangs("Working too").Says("Still here."))
	term := w.StartTUI()
	running := w.Start("send", "-c", "first")
	term.Sees("So far")

	queued := w.Start("send", "-c", "interrupted in the queue").Prints("queued")
	queued.Signal(syscall.SIGINT).Exits(130)
	w.Start("send", "-c", "--timeout", "5s", "timed out in the queue").Exits(1).Prints("queued", "timed out after 5s")
	term.Lacks("queued")

	next := w.Start("send", "-c", "--timeout", "10s", "second").Prints("queued")
	running.Signal(syscall.SIGINT).Exits(130)
	next.Exits(1).Prints("Working too", "timed out after 10s")
	term.Sees("timed out after 10s").Submit("third").Sees("Still here.")
	equal(t, "the messages that ran", w.Prompts(w.Sessions()[0]), "first|second|third")
}

func TestATUIRefusesASenderThatBringsItsOwnRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("schema.json", []byte("{}"))
	w.StartTUI()
	for _, flag := range [][]string{{"--yes"}, {"--allow", "shell"}, {"--model", "compat/other"}, {"--max-cost", "1"}, {"--max-tokens", "9"},
		{"--append-system-prompt", "Be brief."}, {"--output-schema", "schema.json"}} {
		w.Start(append([]string{"send", "-c", "hello"}, flag...)...).Exits(2).Prints("leave out " + flag[0])
	}
	equal(t, "the number of records", len(w.Journal(w.Sessions()[0])), 0)
}

func TestAHeadlessOwnerTakesReadsAndDeliveriesWhileASenderWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Working").Calls("shell", args{"command": "true"}).Says("My turn."))
	owner := w.Start("send", "--json", "first").Streams("Working")
	id, companion := w.Sessions()[0], w.Serve()
	sender := w.Start("send", "-c", "--yes", "second").Prints("waiting", fmt.Sprint("process ", owner.command.Process.Pid))

	companion.ServesPicture(w.DeliverPicture(id, "plot.png", 10), 10)
	w.Run("sessions", "show", id).Prints("Working", "plot.png")
	status, refusal := companion.Do("POST", "/api/sessions/"+id+"/messages", `{"text":"from the page"}`)
	if status == http.StatusOK || !strings.Contains(refusal, "agent send") {
		t.Errorf("a browser's message gets %d: %s", status, refusal)
	}

	owner.Signal(syscall.SIGINT).Exits(130)
	equal(t, "the owner's own deliveries", len(owner.Result().Deliveries), 0)
	equal(t, "the reply", sender.Exits(0).Stdout.String(), "My turn.\n")
	equal(t, "the messages that ran", w.Prompts(id), "first|second")
}

func TestAToolDeliversToItsOwnSessionAndCannotPromptIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Another session.").
		Calls("shell", args{"command": `cd / && "$AGENT_BIN" send --deliver "from the tool"`}).
		Calls("shell", args{"command": `"$AGENT_BIN" send --session "$AGENT_SESSION" "prompt myself"`}).
		Says("Done."))
	w.StartTUI("elsewhere").Sees("Another session.")

	id := w.Run("send", "--json", "--yes", "go").Result().SessionID
	delivery := only[transcript.Delivery](w.Journal(id))[0]
	equal(t, "the delivery's text", delivery.Text, "from the tool")
	equal(t, "its origin", delivery.Origin.Kind, transcript.ByScript)
	requireInOrder(t, w.model.Requests()[3].Last().Text, "cannot prompt")
	equal(t, "the messages that ran", w.Prompts(id), "go")
}

func TestLatestIsTheMostRecentlyUsedOutsideTheTrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	latest := func() string { return w.Run("send", "-c", "--json", "more").Result().SessionID }
	w.Start("send", "-c", "more").Exits(2).Prints("no session to continue")
	older, newer := w.NewSession("older"), w.NewSession("newer")
	w.Run("send", "-C", t.TempDir(), "in another workspace")
	w.Run("sessions", "show", older)
	w.StartTUI().Quit()
	equal(t, "the latest", latest(), newer)

	w.Run("send", "--session", older, "used again")
	equal(t, "the latest after a message", latest(), older)
	w.StartTUI("--session", newer).Quit()
	equal(t, "the latest after a look in the TUI", latest(), newer)
	w.Run("sessions", "trash", newer)
	equal(t, "the latest after trashing", latest(), older)
}

func TestAmongSeveralTUIsAScriptReachesTheOneUsedLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	left := w.StartTUI("left").SeesIdle("re: left")
	right := w.StartTUI("right").Sees("re: right")
	w.Run("send", "-c", "one")
	right.Sees("re: one")

	left.Submit("left again").Sees("re: left again")
	w.Run("send", "-c", "two")
	left.Sees("re: two")

	// A delivery prefers any TUI to a later session that nobody looks at.
	w.NewSession("headless")
	w.Run("send", "--deliver", "a parcel")
	left.Sees("a parcel")
}

func TestContinuingASessionThatAnotherTUIHoldsOffersAFork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("So far").Answers(parrots))
	first := w.StartTUI("shared past").Sees("So far").Submit("typed ahead").Sees("1 queued").Type("my draft").Sees("my draft")
	id := w.Sessions()[0]
	w.InTerminal("-c").Sees("open in another terminal", "Fork it").Submit("n").Sees("[exit 2]")
	w.Lists(id)

	fork := w.InTerminal("-c").Sees("Fork it").Press("Enter").Sees("fork of session "+id, "shared past", "So far")
	fork.Submit("own future").Sees("re: own future").Lacks("typed ahead")
	first.Sees("1 queued", "my draft")
	equal(t, "the original's messages", w.Prompts(id), "shared past")
	equal(t, "the fork's messages", w.Prompts(w.Sessions()[0]), "shared past|own future")
}

func TestAnOpenTabFollowsASessionFromOwnerToOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("While idle.").
		Calls("channel_send", args{"channel": "builtin.web", "attachments": []string{"two.png"}}).Hangs("Working"))
	w.Write("two.png", picture(22))
	id := w.NewSession("hello")
	w.DeliverPicture(id, "one.png", 11)
	tab := openPage(t, w.Start("companion", "--no-open").Line()).DecodesImages("11")
	tab.Has("window.unreloaded = true", "true")

	term := w.StartTUI("-c").Sees("While idle.").Submit("go on")
	tab.Sees("two.png", "terminal")
	term.Approval("two.png").Allow().Sees("Working")
	tab.DecodesImages("11 22")

	term.Signal(syscall.SIGKILL).Close()
	w.DeliverPicture(id, "three.png", 33)
	tab.DecodesImages("11 22 33").Has("window.unreloaded", "true")
}

func TestABrowsersMessageToAnIdleSessionRunsInTheServingProcess(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	w := newWorld(t, model.Says("Idle now.").Waits(finish).Says("re: from the page").Answers(parrots))
	id := w.NewSession("hello")
	term := w.StartTUI("--companion", "-m", "compat/serving")

	status := newAPI(t, term.Link()).Status("POST", "/api/sessions/"+id+"/messages", `{"text":"from the page"}`)
	equal(t, "the status", status, http.StatusOK)
	sender := w.Start("send", "--session", id, "from a script").Prints("queued")
	close(finish)
	sender.Exits(0).Prints("re: from a script")
	for _, request := range w.model.Requests()[1:] {
		equal(t, "the model", request.Model, "serving")
	}
	equal(t, "the messages that ran", w.Prompts(id), "hello|from the page|from a script")
	term.Lacks("from the page")

	// The serving process lets go when the work is done.
	waitForText(t, func() string { return "socket:" + w.OwnersSocket(id) + "." }, "socket:.")
	w.StartTUI("--session", id).Sees("re: from the page")
}

func TestASuspendedOwnerIsNamedAndRunsNothingThatWasRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	term := w.StartTUI("hello").Sees("re: hello")
	id := w.Sessions()[0]
	term.Signal(syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(term.pid, syscall.SIGCONT) })

	second := w.InTerminal("-c")
	for _, p := range []*process{w.Start("send", "-c", "refused"), w.Start("send", "--deliver", "refused"), w.Start("sessions", "show", id)} {
		p.Exits(1).Prints(fmt.Sprint("process ", term.pid), "does not answer")
	}
	second.Sees("does not answer", "[exit 1]")

	term.Signal(syscall.SIGCONT)
	w.Run("send", "-c", "taken")
	equal(t, "the messages that ran", w.Prompts(id), "hello|taken")
	equal(t, "the number of deliveries", len(only[transcript.Delivery](w.Journal(id))), 0)
}

func TestALockThatNoAgentHoldsIsReportedAndThenTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	file, err := os.Open(w.SessionFile(id))
	check(t, err)
	defer file.Close()
	check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))

	w.Start("send", "-c", "refused").Exits(1).Prints(id, "held by another process")
	w.Lists(id)
	sender := w.Start("send", "-c", "taken")
	check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_UN))
	sender.Exits(0).Prints("re: taken")
}

// listeningPorts counts the TCP sockets that a process listens on.
func listeningPorts(t testing.TB, pid int) (count int) {
	t.Helper()
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for i, path := range descriptors {
		descriptors[i], _ = os.Readlink(path)
	}
	for _, table := range []string{"tcp", "tcp6"} {
		rows, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for row := range strings.Lines(string(rows)) {
			const state, listening, inode = 3, "0A", 9
			if fields := strings.Fields(row); fields[state] == listening && slices.Contains(descriptors, "socket:["+fields[inode]+"]") {
				count++
			}
		}
	}
	return count
}

func TestATUIOpensNoPortUntilItIsAsked(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("a process's sockets are read from /proc")
	}
	for name, ask := range map[string]func(*world, *terminal){
		"Ctrl+O":          func(_ *world, term *terminal) { term.Press("C-o").Link() },
		"slash companion": func(_ *world, term *terminal) { term.Submit("/companion").Link() },
		"agent companion": func(w *world, _ *terminal) { w.Run("companion", "--no-open") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			term := w.StartTUI()
			w.Run("send", "-c", "hello")
			w.DeliverPicture(w.Sessions()[0], "plot.png", 10)
			equal(t, "the number of ports", listeningPorts(t, term.Sees("plot.png").pid), 0)
			ask(w, term)
			equal(t, "the number of ports once asked", listeningPorts(t, term.pid), 1)
		})
	}
}

func TestTheSocketIsPrivateHoweverLongTheDataFoldersPath(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"short": "h", "long": strings.Repeat("long", 50)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			temporary, err := os.MkdirTemp("/tmp", "e2e-") // a test's own folder is too long for a socket
			check(t, err)
			t.Cleanup(func() { _ = os.RemoveAll(temporary) })
			w := newWorld(t, parrot)
			w.home = filepath.Join(temporary, folder)
			w.env = append(w.env, "AGENT_HOME="+w.home, "TMPDIR="+temporary)
			check(t, os.MkdirAll(filepath.Join(w.home, "run"), 0o755))

			term := w.StartTUI()
			w.Run("send", "-c", "hello")
			socket := w.OwnersSocket(w.Sessions()[0])
			stat, err := os.Stat(filepath.Dir(socket))
			check(t, err)
			equal(t, "the folder's mode", stat.Mode().Perm(), 0o700)
			term.Sees("re: hello").Quit()
			_, err = os.Stat(socket)
			equal(t, "that the socket is gone", os.IsNotExist(err), true)
		})
	}
}

func TestNeitherTheSocketNorItsTokenCanApprove(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "env echo asked"}).Says("Denied, then."))
	prompt := w.StartTUI("--browser-approvals", "go").Approval("$ env echo asked")
	id := w.Sessions()[0]
	route := "/sessions/" + id + "/approvals/" + only[transcript.Approval](w.Journal(id))[0].ID

	for _, prefix := range []string{"/api", "/peer"} {
		err := wire.Client(w.OwnersSocket(id)).Call(t.Context(), "POST", prefix+route, args{"decision": "allow"}, nil)
		if !wire.Is(err, wire.NotFound) {
			t.Errorf("the socket answers %s with %v", prefix+route, err)
		}
	}
	invited := newAPI(t, w.Run("companion", "--no-open").Line())
	equal(t, "the status", invited.Status("POST", "/api"+route, `{"decision":"allow"}`), http.StatusForbidden)
	prompt.Deny().Sees("Denied, then.")
	equal(t, "the number of calls that ran", len(only[transcript.ToolStart](w.Journal(id))), 0)
}
