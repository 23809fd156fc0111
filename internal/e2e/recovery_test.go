//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// Saves waits until the session's file holds the texts. A commit writes its
// pages before its header, so a rename then waits for that commit's end.
func (w *world) Saves(id string, texts ...string) {
	w.t.Helper()
	eventually(w.t, func() string {
		for _, text := range texts {
			if !slices.Contains(w.FilesHolding(text), w.SessionFile(id)) {
				return strconv.Quote(text) + " is not on the disk"
			}
		}
		return ""
	})
	w.Run("sessions", "rename", id, "saved")
}

func TestAfterAKillTheReplyTheQueueAndTheDraftAreBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Half a thought").Answers(parrots))
	term := w.StartTUI("think").Sees("Half a thought")
	term.Submit("typed ahead").Sees("1 queued").Type("an unsent draft")
	id := w.Sessions()[0]
	w.Saves(id, "Half a thought", "an unsent draft")
	term.Signal(syscall.SIGKILL).Close()

	term = w.StartTUI("-c").Sees("Half a thought", "… interrupted", "1 queued", "paused", "typed ahead", "an unsent draft")
	equal(t, "the number of requests", len(w.model.Requests()), 1)
	term.Press("C-u").Lacks("an unsent draft").Press("Enter").Sees("re: typed ahead")
	requireInOrder(t, string(w.model.Requests()[1].Body), "Half a thought", "typed ahead")
}

func TestAfterAKillTheDraftOfANewSessionIsBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	term := w.StartTUI().Type("my very first words")
	w.Saves(w.Sessions()[0], "my very first words")
	term.Signal(syscall.SIGKILL).Close()
	w.StartTUI("-c").Sees("my very first words")
}

func TestAfterAKillAnOpenApprovalIsClosedAndItsCallNeverRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "touch ran"}).Answers(parrots))
	w.StartTUI("go").Approval("$ touch ran").Signal(syscall.SIGKILL).Close()
	w.StartTUI("-c").Sees("touch ran").Submit("again").Sees("re: again")
	requireInOrder(t, string(w.model.Requests()[1].Body), "interrupted before it started")
	_, err := os.Stat(filepath.Join(w.dir, "ran"))
	equal(t, "that the call did not run", os.IsNotExist(err), true)
}

// stubbornChild calls a command whose child ignores every signal that it can.
var stubbornChild = model.Calls("shell", args{"command": `trap "" TERM HUP INT; sleep 300 & echo $! > child; wait`}).Answers(parrots)

// Child waits for stubbornChild's child, and returns its process ID.
func (w *world) Child() (pid int) {
	w.t.Helper()
	eventually(w.t, func() string {
		written, _ := os.ReadFile(filepath.Join(w.dir, "child"))
		if _, err := fmt.Sscanf(string(written), "%d\n", &pid); err != nil {
			return "the command did not start"
		}
		return ""
	})
	return pid
}

// IsRestored requires the main screen, a cursor, no mouse reports, and lines that echo.
func (term *terminal) IsRestored() {
	term.t.Helper()
	equal(term.t, "the terminal's modes", term.run("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"), "0 1 0\n")
	term.Submit("echoed")
	waitForText(term.t, func() string { return strings.Join(strings.Fields(term.Screen()), " ") }, "echoed echoed")
}

// EndedInOrder requires that the run's own process recorded its end, and that the session goes on.
func (w *world) EndedInOrder() {
	w.t.Helper()
	result := only[transcript.Result](w.Journal(w.Sessions()[0]))[0]
	equal(w.t, "the run's status", result.Status, transcript.Interrupted)
	equal(w.t, "the run's error", result.Error, "")
	w.Run("send", "-c", "--yes", "again").Prints("re: again")
}

func TestATUIThatIsEndedStopsItsChildrenAndFreesEverything(t *testing.T) {
	t.Parallel()
	signalled := func(signal syscall.Signal) func(*terminal) {
		return func(term *terminal) { term.Signal(signal).Sees("[exit 130]").IsRestored() }
	}
	for name, end := range map[string]func(*terminal){
		"SIGHUP": signalled(syscall.SIGHUP), "SIGTERM": signalled(syscall.SIGTERM), "SIGINT": signalled(syscall.SIGINT),
		"closing the terminal": (*terminal).Close,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, stubbornChild)
			listener, port := listenOnOwnPort(t)
			check(t, listener.Close())
			w.Configure(fmt.Sprintf("[companion]\nport = %d\n", port))
			term := w.StartTUI("--companion", "go")
			address := strings.TrimPrefix(newAPI(t, term.Link()).base, "http://")
			term.Approval("sleep 300").Allow()
			child := w.Child()
			term.Type("last words").Sees("last words")

			end(term)
			waitUntilGone(t, child)
			listener, err := net.Listen("tcp", address)
			check(t, err)
			check(t, listener.Close())
			w.EndedInOrder()
			w.StartTUI("-c").Sees("last words")
		})
	}
}

func TestASendThatIsSignalledStopsItsChildrenAndReportsIt(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, stubbornChild)
			p := w.Start("send", "--json", "--yes", "go")
			child := w.Child()
			equal(t, "the status", p.Signal(signal).Exits(130).Result().Status, transcript.Interrupted)
			waitUntilGone(t, child)
			w.EndedInOrder()
		})
	}
}

func TestAKilledSendLeavesNoChildAndItsCallIsNotRunAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, stubbornChild)
	p := w.Start("send", "--yes", "go")
	child := w.Child()
	p.Kill()
	waitUntilGone(t, child)
	w.Run("send", "-c", "--yes", "again").Prints("re: again")
	requireInOrder(t, string(w.model.Requests()[1].Body), "interrupted, outcome unknown")
	equal(t, "the last child", w.Child(), child)
}

// cramped is a world's disk as a process sees it that cannot write past a size
// in any file. That fails writes as a full disk does, and needs no privilege.
type cramped struct {
	w       *world
	wrapper []string
}

func (w *world) WithRoomFor(bytes int) cramped {
	return cramped{w, []string{"sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, bytes/512), "sh"}}
}

func (c cramped) Start(args ...string) *process {
	command := exec.Command(c.wrapper[0], slices.Concat(c.wrapper[1:], []string{binary}, args)...)
	command.Dir, command.Env = c.w.dir, c.w.env
	return start(c.w.t, command)
}

func (c cramped) StartTUI(args ...string) *terminal {
	wrapped := *c.w
	wrapped.env = slices.Concat(c.w.env, c.wrapper) // env(1) runs what follows the variables
	return wrapped.StartTUI(args...)
}

const (
	// noRoom fails every commit, and someRoom those of a megabyte.
	noRoom, someRoom = 4 << 10, 512 << 10
	diskError        = "file too large"
)

var hugeText = strings.Repeat("A long line of text.\n", 50_000)

func TestOnAFullDiskNoSessionIsHalfMade(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.WithRoomFor(noRoom).Start("send", "hello").Exits(1).Prints("cannot create a session", diskError)
	left, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", "*"))
	equal(t, "what is left", strings.Join(left, " "), "")
}

func TestOnAFullDiskAMessageIsRefusedBeforeTheModelSeesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	p := w.WithRoomFor(noRoom).Start("send", "-c", "--json", "--key", "k", "more").Exits(1).Prints("nothing was stored", diskError)
	equal(t, "the number of events", len(p.Events()), 1)
	equal(t, "the status", p.Result().Status, transcript.Failed)
	equal(t, "the number of requests", len(w.model.Requests()), 1)
	w.WithRoomFor(noRoom).Start("sessions", "show", id).Exits(0).Prints("re: hello")
	w.WithRoomFor(noRoom).Start("sessions", "backup", id, "backup").Exits(1).Prints(diskError)
	left, _ := os.ReadDir(w.dir)
	equal(t, "the number of files that the backup left", len(left), 0)

	w.Run("send", "-c", "--key", "k", "more").Prints("re: more")
	equal(t, "the messages that ran", w.Prompts(id), "hello|more")
}

func TestOnAFullDiskAReplyThatCannotBeStoredFailsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(hugeText).Answers(parrots))
	p := w.WithRoomFor(someRoom).Start("send", "--json", "hello").Exits(1)
	requireInOrder(t, p.Result().Error, "nothing was stored", diskError)
	equal(t, "how often stderr says so", strings.Count(p.Stderr.String(), diskError), 1)
	equal(t, "the number of acknowledged replies", len(only[transcript.Assistant](p.Events())), 0)
	w.Run("doctor")
	w.Run("send", "-c", "more").Prints("re: more")
}

func TestOnAFullDiskADeliveryGetsNoReceipt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("channel_send", args{"channel": "builtin.web", "text": "caption", "attachments": []string{"big.png"}}).Answers(parrots))
	w.Write("big.png", append(picture(10), hugeText...))
	disk := w.WithRoomFor(someRoom)

	result := disk.Start("send", "--json", "--yes", "show me").Exits(0).Result()
	equal(t, "the number of the model's receipts", len(result.Deliveries), 0)
	requireInOrder(t, w.model.Requests()[1].Last().Text, "nothing was stored", diskError)

	deliver := []string{"send", "--deliver", "--key", "k", "caption", "--attach", "big.png"}
	equal(t, "the script's receipt", disk.Start(deliver...).Exits(1).Prints("nothing was stored", diskError).Stdout.String(), "")
	term := disk.StartTUI("-c")
	equal(t, "the receipt through a TUI", w.Start(deliver...).Exits(1).Prints("nothing was stored", diskError).Stdout.String(), "")
	term.Submit("small things fit").Sees("re: small things fit").Quit()
	equal(t, "the number of deliveries", len(only[transcript.Delivery](w.Journal(result.SessionID))), 0)

	w.Run(deliver...)
	w.Run("doctor")
	equal(t, "the number of deliveries with room", len(only[transcript.Delivery](w.Journal(result.SessionID))), 1)
}

func TestOnAFullDiskTheTUIKeepsTheDraftAndSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	term := w.WithRoomFor(noRoom).StartTUI("-c").Sees("re: hello")
	term.Submit("precious words").Sees("nothing was stored", "› precious words")
	term.Signal(syscall.SIGTERM).Sees("nothing was stored", "[exit 1]").IsRestored()

	w.StartTUI("-c").Submit("more").Sees("re: more")
	equal(t, "the messages that ran", w.Prompts(id), "hello|more")
}

func TestOnAFullDiskTheTUISaysThatAReplyCannotBeStored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(hugeText).Answers(parrots))
	term := w.WithRoomFor(someRoom).StartTUI("hello").Sees("✗ nothing was stored")
	term.Press("C-d").Sees("[exit 1]")
	w.Run("doctor")
	w.StartTUI("-c").Submit("more").Sees("re: more")
}
