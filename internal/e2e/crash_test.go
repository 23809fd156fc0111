//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// The three tests that use a killer make 100 kills at seeded moments between them.
const (
	killsInRuns       = 60
	killsInDeliveries = 20
)

// killer kills processes at seeded moments, and counts the phases that it hit.
type killer struct {
	t      *testing.T
	random *rand.Rand
	phases map[string]int
	// aim is the phase that the next kill is meant for, or "" if it falls at a seeded moment.
	aim string
}

func newKiller(t *testing.T, seed uint64) *killer {
	return &killer{t: t, random: rand.New(rand.NewPCG(seed, 0)), phases: map[string]int{}}
}

// Kills numbers a test's kills. The first are aimed, one at each phase, so that no phase
// is left to chance. Then come so many at seeded moments. A process cannot be held in
// the middle of a commit, so an aimed kill that comes late is repeated.
func (k *killer) Kills(seeded int, phases ...string) iter.Seq[int] {
	const mostTries = 50
	return func(yield func(int) bool) {
		i := 0
		for _, k.aim = range phases {
			for first := i; k.phases[k.aim] == 0; i++ {
				if i-first == mostTries {
					k.t.Fatalf("no kill fell %s: %v", k.aim, k.phases)
				}
				if !yield(i) {
					return
				}
			}
		}
		k.aim = ""
		for end := i + seeded; i < end; i++ {
			if !yield(i) {
				return
			}
		}
		k.t.Logf("kills by phase: %v", k.phases)
	}
}

// KillAt kills p on the cue of the phase that is aimed at, or else soon after the ith of the others.
func (k *killer) KillAt(p *process, aimed map[string]func() bool, others []func() bool, i int, longest time.Duration) {
	k.t.Helper()
	if k.aim != "" {
		k.Kill(p, aimed[k.aim], 0)
	} else {
		k.Kill(p, others[i%len(others)], longest)
	}
}

// Kill waits for cue, and then for less than longest. Most delays are short, as
// most phases are. The cue ties the moment to the work, whatever the machine's speed.
func (k *killer) Kill(p *process, cue func() bool, longest time.Duration) {
	k.t.Helper()
	for deadline := time.Now().Add(patience); !cue(); time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			k.t.Fatalf("the cue never came\n%s%s", &p.Stdout, &p.Stderr)
		}
	}
	share := k.random.Float64()
	time.Sleep(time.Duration(share * share * share * float64(longest)))
	p.Kill()
}

func atOnce() bool { return true }

// printed is the cue that p has printed n events of the body's type.
func printed(p *process, n int, body transcript.Body) func() bool {
	return func() bool { return strings.Count(p.Stdout.String(), `"type":"`+body.Type()+`"`) >= n }
}

// growing is the cue that a large commit to the file has begun.
func growing(path string) func() bool {
	return func() bool {
		stat, err := os.Stat(path)
		return err == nil && stat.Size() > 8<<20
	}
}

// prompted returns the last message of the user, and how often the model has replied since.
func prompted(r model.Request) (prompt string, round int) {
	for _, message := range r.Messages {
		switch message.Role {
		case "user":
			prompt, round = message.Text[strings.LastIndex(message.Text, "\n")+1:], 0
		case "assistant":
			round++
		}
	}
	return prompt, round
}

func callOf(tool string, arguments args) model.Call {
	encoded, _ := json.Marshal(arguments)
	return model.Call{Name: tool, Arguments: string(encoded)}
}

// Survives checks a session after the kill of p: the files are sound, the model
// takes the next request, and all that p printed is in the journal, which it returns.
func (w *world) Survives(id string, p *process) []transcript.Event {
	w.t.Helper()
	w.Run("doctor").Prints(", 0 with a problem")
	equal(w.t, "the next reply", w.Run("send", "--session", id, "next").Line(), "Fine.")
	journal := w.Journal(id)
	for i, e := range journal {
		equal(w.t, "a record's number", e.Seq, uint64(i+1))
	}
	for _, e := range p.Events() {
		if e.Seq > uint64(len(journal)) {
			w.t.Fatalf("the acknowledged record %d is lost: %+v", e.Seq, e.Body)
		} else if e.Seq > 0 {
			acknowledged, _ := json.Marshal(e)
			stored, _ := json.Marshal(journal[e.Seq-1])
			equal(w.t, "an acknowledged record", string(stored), string(acknowledged))
		}
	}
	calls := 0
	for _, reply := range only[transcript.Assistant](journal) {
		calls += len(reply.Calls)
	}
	equal(w.t, "the number of calls' results", len(only[transcript.ToolResult](journal)), calls)
	equal(w.t, "the number of runs' results", len(only[transcript.Result](journal)), len(only[transcript.User](journal)))
	return journal
}

func TestKillsDuringRunsLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	const rounds, killsInASession = 2, 10
	w := newWorld(t, model.Answers(func(r model.Request) model.Step {
		prompt, round := prompted(r)
		if !strings.HasPrefix(prompt, "work") || round == rounds {
			return model.Step{Text: "Fine."}
		}
		step, wait := model.Step{Text: "Let me run two commands for that.", Delay: time.Millisecond}, ""
		// A run that is to be killed in one of these phases stays in it.
		if strings.HasSuffix(prompt, "in-a-request") {
			return model.Step{Text: step.Text, Hang: true}
		} else if strings.HasSuffix(prompt, "in-a-call") {
			wait = "; sleep 60"
		}
		for position := range 2 {
			step.Calls = append(step.Calls, callOf("shell", args{"command": fmt.Sprintf("echo %s.%d.%d >> ran%s", prompt, round, position, wait)}))
		}
		return step
	}))
	k := newKiller(t, 1)

	var id string
	for i := range k.Kills(killsInRuns, "before admission", "in a request", "in a call", "after the result") {
		if i%killsInASession == 0 {
			id = w.NewSession("hello")
		}
		prompt := fmt.Sprint("work", i, strings.ReplaceAll(k.aim, " ", "-"))
		send := []string{"send", "--session", id, "--json", "--yes", "--key", prompt, prompt}
		p := w.Start(send...)
		cues := []func() bool{
			atOnce, printed(p, 1, transcript.User{}), printed(p, 1, transcript.Delta{}),
			printed(p, 1+k.random.IntN(rounds), transcript.Assistant{}),
			printed(p, 1+k.random.IntN(2*rounds), transcript.ToolStart{}),
			printed(p, 1+k.random.IntN(2*rounds), transcript.ToolResult{}),
			printed(p, 1, transcript.Result{}),
		}
		aimed := map[string]func() bool{
			"before admission": atOnce, "in a request": printed(p, 1, transcript.Delta{}),
			"in a call": printed(p, 1, transcript.ToolStart{}), "after the result": printed(p, 1, transcript.Result{}),
		}
		k.KillAt(p, aimed, cues, i, 30*time.Millisecond)

		phase := phaseOfRun(w.Survives(id, p), prompt)
		k.phases[phase]++
		// The sender cannot know how far it came, and so tries again.
		if retry := w.Start(send...); phase == "before admission" || phase == "after the result" {
			retry.Exits(0)
		} else {
			retry.Exits(130)
		}
		journal := w.Journal(id)
		copies := slices.DeleteFunc(only[transcript.User](journal), func(u transcript.User) bool { return u.Text != prompt })
		equal(t, "the number of copies of "+prompt, len(copies), 1)
		ran, _ := os.ReadFile(filepath.Join(w.dir, "ran"))
		requireCallsRanAsRecorded(t, journal, strings.Fields(string(ran)))
	}
}

// phaseOfRun tells from a recovered journal where the prompt's run was cut.
func phaseOfRun(journal []transcript.Event, prompt string) string {
	phase := ""
	for _, e := range journal {
		switch body := e.Body.(type) {
		case transcript.User:
			if body.Text == prompt {
				phase = "in a request"
			}
		case transcript.ToolResult:
			if phase == "" || body.State != transcript.CallInterrupted {
				continue
			}
			if body.Text == "interrupted, outcome unknown" {
				return "in a call"
			}
			return "between calls"
		case transcript.Result:
			if phase != "" && body.Status == transcript.Completed {
				return "after the result"
			} else if phase != "" {
				return phase
			}
		}
	}
	return "before admission"
}

// requireCallsRanAsRecorded compares each call's result with the marks that the commands left.
func requireCallsRanAsRecorded(t *testing.T, journal []transcript.Event, marks []string) {
	t.Helper()
	runs := map[string]int{}
	for _, mark := range marks {
		runs[mark]++
	}
	for _, result := range only[transcript.ToolResult](journal) {
		call := journal[result.Anchor.Seq-1].Body.(transcript.Assistant).Calls[result.Anchor.Position]
		least, most := 0, 0
		if result.State == transcript.CallOK {
			least, most = 1, 1
		} else if result.Text == "interrupted, outcome unknown" {
			most = 1
		}
		if n := runs[strings.Fields(call.Subject())[1]]; n < least || n > most {
			t.Fatalf("%q ran %d times, and its result is %q", call.Subject(), n, result.Text)
		}
	}
}

// largeFiles is the largest delivery that there can be: each name, with its file's hash.
type largeFiles map[string][sha256.Size]byte

func (w *world) WriteLargeFiles() largeFiles {
	files, noise := largeFiles{}, rand.NewChaCha8([32]byte{})
	for name, size := range map[string]int{"a.png": 20 << 20, "b.png": 10 << 20} {
		data := make([]byte, size)
		_, _ = noise.Read(data[copy(data, picture(10)):])
		w.Write(name, data)
		files[name] = sha256.Sum256(data)
	}
	return files
}

// AreServed requires the delivery to hold all of the files, byte for byte.
func (files largeFiles) AreServed(companion api, id string, delivery transcript.Delivery) {
	companion.t.Helper()
	equal(companion.t, "the number of files", len(delivery.Files), len(files))
	for _, file := range delivery.Files {
		status, body := companion.Do("GET", assetPath(id, file), "")
		equal(companion.t, "the status of "+file.Name, status, http.StatusOK)
		equal(companion.t, "the hash of "+file.Name, sha256.Sum256([]byte(body)), files[file.Name])
	}
}

// phaseOfDelivery tells where a delivery was cut, from what is left of it.
func phaseOfDelivery(path string, stored []transcript.Delivery, p *process) string {
	switch {
	case len(only[transcript.Delivery](p.Events())) > 0:
		return "after the receipt"
	case len(stored) > 0:
		return "between the commit and the receipt"
	case growing(path)():
		return "in the commit"
	}
	return "before the commit"
}

func TestKillsDuringTheModelsDeliveriesLeaveAllOrNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(func(r model.Request) model.Step {
		if prompt, round := prompted(r); prompt != "show" || round > 0 {
			return model.Step{Text: "Fine."}
		}
		return model.Step{Calls: []model.Call{callOf("channel_send", args{"channel": "builtin.web", "attachments": []string{"a.png", "b.png"}})}}
	}))
	files, companion, k := w.WriteLargeFiles(), w.Serve(), newKiller(t, 2)

	for i := range k.Kills(killsInDeliveries, "before the commit", "in the commit", "after the receipt") {
		id := w.NewSession("hello")
		path := w.SessionFile(id)
		p := w.Start("send", "--session", id, "--json", "--yes", "show")
		cues := []func() bool{printed(p, 1, transcript.Assistant{}), growing(path), growing(path), printed(p, 1, transcript.Delivery{})}
		aimed := map[string]func() bool{"before the commit": cues[0], "in the commit": cues[1], "after the receipt": cues[3]}
		k.KillAt(p, aimed, cues, i, 100*time.Millisecond)

		journal := w.Survives(id, p)
		stored := only[transcript.Delivery](journal)
		k.phases[phaseOfDelivery(path, stored, p)]++
		if result := only[transcript.ToolResult](journal)[0]; result.State == transcript.CallOK {
			equal(t, "the number of deliveries", len(stored), 1)
			files.AreServed(companion, id, stored[0])
		} else {
			equal(t, "the number of deliveries after "+result.Text, len(stored), 0)
		}
		w.Run("sessions", "purge", id, "--yes")
	}
}

func TestKillsDuringAScriptsDeliveriesLeaveAllOrNothingAndARetryMakesOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(func(model.Request) model.Step { return model.Step{Text: "Fine."} }))
	files, companion, k := w.WriteLargeFiles(), w.Serve(), newKiller(t, 3)

	for i := range k.Kills(killsInDeliveries, "before the commit", "in the commit", "after the receipt") {
		id := w.NewSession("hello")
		path := w.SessionFile(id)
		deliver := []string{"send", "--deliver", "--session", id, "--json", "--key", id, "--attach", "a.png", "--attach", "b.png"}
		p := w.Start(deliver...)
		cues := []func() bool{atOnce, growing(path), growing(path), printed(p, 1, transcript.Delivery{})}
		aimed := map[string]func() bool{"before the commit": cues[0], "in the commit": cues[1], "after the receipt": cues[3]}
		k.KillAt(p, aimed, cues, i, 100*time.Millisecond)

		survivors := only[transcript.Delivery](w.Survives(id, p))
		k.phases[phaseOfDelivery(path, survivors, p)]++
		receipt := w.Run(deliver...).Result().Deliveries[0]
		stored := only[transcript.Delivery](w.Journal(id))
		equal(t, "the number of deliveries", len(stored), 1)
		equal(t, "the retry's receipt", receipt, stored[0].ID)
		files.AreServed(companion, id, stored[0])
		w.Run("sessions", "purge", id, "--yes")
	}
}

func TestADeliveryOutlivesTheOwnerThatIsKilledWhileStoringIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Working"))
	files := w.WriteLargeFiles()
	owner := w.Start("send", "--json", "work").Streams("Working")
	id := w.Sessions()[0]

	sender := w.Start("send", "--deliver", "--attach", "a.png", "--attach", "b.png")
	newKiller(t, 4).Kill(owner, growing(w.SessionFile(id)), 0)
	receipt := sender.Exits(0).Line()
	stored := only[transcript.Delivery](w.Journal(id))
	equal(t, "the number of deliveries", len(stored), 1)
	equal(t, "the receipt", receipt, stored[0].ID)
	files.AreServed(w.Serve(), id, stored[0])
}
