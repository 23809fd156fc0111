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
	// read is its way to read notes.txt.
	read model.Call
	// settle points it at the world's model server.
	settle func(*world)
}

// contenders is the product, and then the peers if they are installed and can reach nothing.
func contenders() []contender {
	all := []contender{{
		name: "agent", program: binary, headless: []string{"send"},
		read:   model.Call{Name: "read", Arguments: `{"path":"notes.txt"}`},
		settle: func(*world) {},
	}}
	installed := os.Getenv("AGENT_BENCH_PEERS")
	if installed == "" || !onlyLoopback() {
		fmt.Println("Codex and pi are not run: they need `just bench`, and a network namespace that has only loopback.")
		return all
	}
	return append(all, contender{
		name: "Codex", program: filepath.Join(installed, "codex"), headless: []string{"exec"},
		read:   model.Call{Name: "exec_command", Arguments: `{"cmd":"cat notes.txt"}`},
		settle: settleCodex,
	}, contender{
		name: "pi", program: filepath.Join(installed, "pi"), headless: []string{"-p"},
		flags:  []string{"--provider", "mock", "--model", "mock-model"},
		read:   model.Call{Name: "read", Arguments: `{"path":"notes.txt"}`},
		settle: settlePi,
	})
}

func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagLoopback == 0 })
}

func settleCodex(w *world) {
	w.writeHome(".codex/config.toml", fmt.Sprintf(`model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = %q, wire_api = "responses" }
projects.%q.trust_level = "trusted"
`, w.model.URL, w.dir))
}

func settlePi(w *world) {
	w.env = append(w.env, "PI_OFFLINE=1", "PI_TELEMETRY=0")
	w.writeHome(".pi/agent/models.json", fmt.Sprintf(
		`{"providers":{"mock":{"baseUrl":%q,"api":"openai-completions","apiKey":"dummy","models":[{"id":"mock-model"}]}}}`, w.model.URL))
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
		switch done := bytes.Count(req.Body, []byte(notes)); {
		case done >= reads:
			return reply
		case bytes.Count(req.Body, []byte("notes.txt")) > 2*reads+done:
			return model.Step{Text: "The reads fail."}
		}
		return model.Step{Calls: []model.Call{c.read}}
	}).Lenient())
	w.Write("notes.txt", []byte(notes+"\n"))
	w.env = append(w.env, "TERM=xterm-256color")
	check(b, exec.Command("git", "init", "-q", w.dir).Run())
	c.settle(w)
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
