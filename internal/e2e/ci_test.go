//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
)

// workflowScripts returns the scripts of the GitHub Actions job in the manual, by the names of their steps.
func workflowScripts(t *testing.T) map[string]string {
	page, err := os.ReadFile("../../docs/ci.md")
	check(t, err)
	_, text, _ := strings.Cut(string(page), "```yaml\n")
	text, _, _ = strings.Cut(text, "\n```\n")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	check(t, yaml.Unmarshal([]byte(text), &workflow))
	scripts := map[string]string{}
	for _, step := range workflow.Jobs["review"].Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("the script of %q has an expression, which GitHub would paste in as code", step.Name)
		}
		scripts[step.Name] = step.Run
	}
	return scripts
}

func TestTheManualsWorkflowReviewsAPullRequestAndKeepsTheExport(t *testing.T) {
	t.Parallel()
	bash, scripts, temp := need.Program(t, "bash"), workflowScripts(t), t.TempDir()
	need.Program(t, "git")
	need.Program(t, "jq")
	w := newWorld(t, model.Says(`{"summary": "One bug.", "findings": [{"file": "a.txt", "line": 1, "problem": "$(touch ran)"}]}`))
	w.Configure("[models.\"compat/scripted\"]\nprice = { input = 1, output = 1 }\n")
	check(t, os.Symlink(binary, filepath.Join(temp, "agent")))
	check(t, os.WriteFile(filepath.Join(temp, "gh"), []byte("#!/bin/sh\necho \"$1 $2 $3\"; cat \"$5\"\n"), 0o755))
	const title = "\"; touch ran; echo \"`touch ran` %s"
	run := func(script string) *process {
		command := exec.Command(bash, "-eo", "pipefail", "-c", script)
		command.Dir = w.dir
		command.Env = slices.Concat(w.env, []string{"PATH=" + temp + ":" + os.Getenv("PATH"), "RUNNER_TEMP=" + temp, "TITLE=" + title, "BODY=", "NUMBER=7"})
		return start(t, command).Exits(0)
	}
	run(`git init -q; for text in before after; do echo $text >a.txt; git add .; git -c user.name=a -c user.email=a@example.com commit -qm $text; done`)

	run(scripts["Review"])
	run(scripts["Comment"]).Prints("pr comment 7\nOne bug.\n\n- `a.txt:1` $(touch ran)\n")
	run(scripts["Export the session"])
	run(`grep -q "One bug" "$RUNNER_TEMP/review.html"; test ! -e ran`)
	waitForText(t, func() string { return string(w.model.LastRequest().Body) }, "`touch ran` %s", `-before\n+after`)
}

func TestAnEphemeralTurnLeavesNothingAfterAnInterruptOrAKill(t *testing.T) {
	t.Parallel()
	work := args{"command": `echo changed >>a.txt; seq 200000; "$AGENT_BIN" send --deliver "Half-way"`}
	w := newWorld(t, model.Calls("shell", work).Hangs("So far").Calls("shell", work).Hangs("So far"))
	stored := func() (files int) {
		check(t, filepath.WalkDir(w.home, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files++
			}
			return err
		}))
		return files
	}
	running := w.Start("send", "--ephemeral", "--json", "--yes", "work").Streams("So far").Prints(`"type":"delivery"`)
	equal(t, "the sessions listed meanwhile", len(w.Sessions("--all")), 0)
	equal(t, "whether the running turn still has its files", stored() > 0, true)
	running.Signal(syscall.SIGINT).Exits(130)
	equal(t, "the files left by an interrupt", stored(), 0)

	w.Start("send", "--ephemeral", "--json", "--yes", "work").Streams("So far").Kill()
	equal(t, "the sessions listed after a kill", len(w.Sessions("--all")), 0)
	equal(t, "the files left by a kill", stored(), 0)
}
