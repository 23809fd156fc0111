//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
)

// contender is a coding agent to measure.
type contender struct {
	name, program string
	// flags go on every command line, and headless before a prompt.
	flags, headless []string
	// read is its way to read notes.txt. It is given the number of reads so far.
	read func(done int) model.Call
	// configure points it at the world's model server.
	configure func(*world)
	// setsGoals is true for the peers that the goals refer to. Any other gets a ratio of its own.
	setsGoals bool
	// skipsStream is true for a peer that can take minutes to draw longReply.
	skipsStream bool
}

// contenders returns the product, then the build of it that AGENT_BENCH_BASELINE names, if any,
// and then the peers.
func contenders(b *testing.B) []contender {
	all := []contender{product(b, "agent", binary)}
	if baseline := os.Getenv("AGENT_BENCH_BASELINE"); baseline != "" {
		all = append(all, product(b, "baseline", baseline))
	}
	return append(all, peers()...)
}

// product returns a build of the product, copied in small writes as an unpacked archive would be.
// Linux caches a file in units as large as the writes that made it, and maps whole units, so the
// resident size of one binary varies by up to 14 MiB with the way it was written.
func product(b *testing.B, name, program string) contender {
	data, err := os.ReadFile(program)
	check(b, err)
	installed, err := os.OpenFile(filepath.Join(b.TempDir(), "agent"), os.O_WRONLY|os.O_CREATE, 0o700)
	check(b, err)
	for chunk := range slices.Chunk(data, 32<<10) {
		_, err := installed.Write(chunk)
		check(b, err)
	}
	check(b, installed.Close())
	return contender{
		name: name, program: installed.Name(), headless: []string{"send"},
		read: sameCall("read", `{"path":"notes.txt"}`), configure: func(*world) {},
	}
}

// peers returns those that are installed in the folder AGENT_BENCH_PEERS, if they can reach no network.
func peers() []contender {
	installed := os.Getenv("AGENT_BENCH_PEERS")
	if installed == "" || !onlyLoopback() {
		fmt.Println("The peers are not run: they need `just bench`, and a network namespace that has only loopback.")
		return nil
	}
	all := []contender{{
		name: "Codex", program: filepath.Join(installed, "codex"), headless: []string{"exec"},
		read: sameCall("exec_command", `{"cmd":"cat notes.txt"}`), configure: configureCodex, setsGoals: true,
	}, {
		name: "pi", program: filepath.Join(installed, "pi"), headless: []string{"-p"},
		flags: []string{"--provider", "mock", "--model", "mock-model"},
		read:  sameCall("read", `{"path":"notes.txt"}`), configure: configurePi, setsGoals: true,
	}, {
		name: "Crush", program: filepath.Join(installed, "crush"), headless: []string{"run", "--quiet"},
		// Crush ends a turn that repeats a call, so each call has another limit.
		read: func(done int) model.Call {
			return model.Call{Name: "view", Arguments: fmt.Sprintf(`{"file_path":"notes.txt","limit":%d}`, 100+done)}
		},
		configure: configureCrush, skipsStream: true,
	}}
	return slices.DeleteFunc(all, func(peer contender) bool {
		_, err := os.Stat(peer.program)
		if err != nil {
			fmt.Printf("%s is not run: %v\n", peer.name, err)
		}
		return err != nil
	})
}

func sameCall(tool, arguments string) func(int) model.Call {
	return func(int) model.Call { return model.Call{Name: tool, Arguments: arguments} }
}

func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagLoopback == 0 })
}

func configureCodex(w *world) {
	w.writeHome(".codex/config.toml", fmt.Sprintf(`model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = %q, wire_api = "responses" }
projects.%q.trust_level = "trusted"
`, w.model.URL, w.dir))
}

func configurePi(w *world) {
	w.env = append(w.env, "PI_OFFLINE=1", "PI_TELEMETRY=0")
	w.writeHome(".pi/agent/models.json", fmt.Sprintf(
		`{"providers":{"mock":{"baseUrl":%q,"api":"openai-completions","apiKey":"dummy","models":[{"id":"mock-model"}]}}}`, w.model.URL))
}

func configureCrush(w *world) {
	w.writeHome(".config/crush/crush.json", fmt.Sprintf(`{
"providers": {"mock": {"type": "openai-compat", "base_url": %q, "api_key": "dummy",
	"models": [{"id": "mock-model", "name": "Mock", "context_window": 128000, "default_max_tokens": 32000}]}},
"models": {"large": {"provider": "mock", "model": "mock-model"}, "small": {"provider": "mock", "model": "mock-model"}},
"options": {"disable_metrics": true, "disable_provider_auto_update": true}}`, w.model.URL))
	// Without this file, the TUI opens with a question instead of a prompt.
	w.Write(".crush/init", nil)
}

func (w *world) writeHome(name, text string) {
	path := filepath.Join(w.home, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(w.t, os.WriteFile(path, []byte(text), 0o600))
}

// entrant is a contender in a world of its own.
type entrant struct {
	contender
	*world
}

// enter gives c a new home, a git repository, and a model that has it read a file
// so many times before the reply. Only a read whose text comes back counts.
func (c contender) enter(b *testing.B, reads int, reply model.Step) entrant {
	const notes = "The tide turns at noon."
	w := newWorld(b, model.Answers(func(req model.Request) model.Step {
		done := bytes.Count(req.Body, []byte(notes))
		switch {
		case !req.Has("tools"): // Crush asks for the session's title.
			return model.Step{Text: "A title"}
		case done >= reads:
			return reply
		case bytes.Count(req.Body, []byte("notes.txt")) > 2*reads+done:
			return model.Step{Text: "The reads fail."}
		}
		return model.Step{Calls: []model.Call{c.read(done)}}
	}).Lenient())
	w.Write("notes.txt", []byte(notes+"\n"))
	w.env = append(w.env, "TERM=xterm-256color")
	check(b, exec.Command("git", "init", "-q", w.dir).Run())
	c.configure(w)
	return entrant{c, w}
}

func (e entrant) command(args ...string) *exec.Cmd {
	command := exec.Command(e.program, slices.Concat(e.flags, args)...)
	command.Dir, command.Env = e.dir, e.env
	return command
}

func (c contender) version(b *testing.B) string {
	printed, err := c.enter(b, 0, model.Step{}).command("--version").CombinedOutput()
	check(b, err)
	words := strings.Fields(string(printed))
	return words[len(words)-1]
}
