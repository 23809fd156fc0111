//go:build unix && live

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

var liveTries = flag.Int("tries", 3, "how often the real model tries each task")

// liveTimeout ends a try. A local model may be slow.
const liveTimeout = 8 * time.Minute

// liveRules are all that the tasks need. Any other call is blocked or denied.
var liveRules = []string{"edit(**)", "shell(python3 *)", "shell(python *)", "channel_send"}

// TestLive gives each task to the configured model. A task passes if most of its tries do.
func TestLive(t *testing.T) {
	need.Program(t, "python3")
	patience = liveTimeout + time.Minute
	// With one path for every try, a server can reuse its work on the system prompt.
	workspace := filepath.Join(t.TempDir(), "project")
	var summary []string
	for _, task := range liveTasks {
		t.Run(task.name, func(t *testing.T) {
			passes := 0
			for try := 1; try <= *liveTries; try++ {
				w, began := liveWorld(t, workspace, task.files), time.Now()
				journal := task.run(w)
				err := task.judge(w, journal)
				if err == nil {
					passes++
				}
				t.Logf("try %d took %s, and its fault is: %v\n%s", try, time.Since(began).Round(time.Second), err, retell(journal))
			}
			summary = append(summary, fmt.Sprintf("%-8s %d of %d", task.name, passes, *liveTries))
			if passes*2 <= *liveTries {
				t.Errorf("only %d of %d tries passed", passes, *liveTries)
			}
		})
	}
	t.Log("passes:\n" + strings.Join(summary, "\n"))
}

// liveWorld has the user's own model and keys, a scratch data folder, and a workspace with only these files.
func liveWorld(t *testing.T, workspace string, files map[string]string) *world {
	settings, err := config.Load(os.Getenv, "")
	check(t, err)
	endpoint, err := settings.Resolve("")
	check(t, err)

	w := newWorld(t, model.Script{})
	w.dir, w.env = workspace, append(os.Environ(), "AGENT_HOME="+w.home, "TERM=xterm-256color")
	check(t, os.RemoveAll(w.dir))
	check(t, os.MkdirAll(w.dir, 0o755))
	for name, content := range files {
		w.Write(name, []byte(content))
	}
	if file, err := os.ReadFile(settings.File); err == nil {
		w.Configure(string(file))
	}
	// What `agent login` and the first run stored is in the user's data folder, so it is stored again.
	resolved, err := filepath.EvalSymlinks(w.dir)
	check(t, err)
	scratch, err := config.Load(func(name string) string { return map[string]string{"AGENT_HOME": w.home}[name] }, resolved)
	check(t, err)
	check(t, scratch.Remember(config.Choice{Provider: endpoint.Provider, ID: endpoint.ID, URL: endpoint.BaseURL, Key: endpoint.Key}))
	for _, rule := range liveRules {
		check(t, scratch.Allow(rule))
	}
	return w
}

// run returns the journal of one try, however that ends.
func (task liveTask) run(w *world) []transcript.Event {
	if !task.inTUI {
		<-w.Start("send", "--timeout", liveTimeout.String(), "--max-rounds", "12", task.prompt).ended
		return w.Journal(w.Sessions()[0])
	}
	term := w.StartTUI().Submit(task.prompt).Sees("Esc to interrupt")
	defer term.Close()
	// A look at the journal costs a process, so the screen says when one is worth it.
	for deadline := time.Now().Add(liveTimeout); ; time.Sleep(time.Second) {
		if strings.Contains(term.Screen(), "Esc to interrupt") && time.Now().Before(deadline) {
			continue
		}
		journal := w.Journal(w.Sessions()[0])
		if len(only[transcript.Result](journal)) > 0 {
			return journal
		}
		term.Press("Escape") // This denies an approval, or interrupts a question or a run that is out of time.
	}
}

// retell writes a journal for whoever wants to know why a try failed.
func retell(journal []transcript.Event) string {
	var text strings.Builder
	for _, e := range journal {
		switch body := e.Body.(type) {
		case transcript.Assistant:
			if body.Text != "" {
				fmt.Fprintf(&text, "  says %.600q\n", body.Text)
			}
			for _, call := range body.Calls {
				fmt.Fprintf(&text, "  calls %s %.600s\n", call.Name, call.Arguments)
			}
		case transcript.ToolResult:
			fmt.Fprintf(&text, "    %s: %.400q\n", body.State, body.Text)
		case transcript.Notice:
			fmt.Fprintf(&text, "  notice: %s\n", cmp.Or(body.Text, body.ForModel))
		case transcript.Result:
			fmt.Fprintf(&text, "  %s %s\n", body.Status, body.Error)
		}
	}
	return text.String()
}
