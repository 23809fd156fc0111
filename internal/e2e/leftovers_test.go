//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
)

func TestFloodingOutputIsCappedAndCounted(t *testing.T) {
	t.Parallel()
	script := model.Script{}
	for _, word := range []string{"first", "second", "third"} {
		script = script.Calls("shell", args{"command": "yes " + word + " | head -c 45000000"})
	}
	w := newWorld(t, script.Says("Done."))
	w.Run("send", "--yes", "flood")

	var total int64
	paths, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", "*.out", "*"))
	for _, path := range paths {
		stat, err := os.Stat(path)
		check(t, err)
		total += stat.Size()
	}
	equal(t, "the saved output, which is that of the last two commands,", total, 90_000_000)
	requireInOrder(t, w.model.Requests()[3].Last().Text, "All of it is in")
	if listed := decode[[]struct{ Size int64 }](t, w.Run("sessions", "list", "--json").Line()); listed[0].Size <= total {
		t.Errorf("the list says %d bytes", listed[0].Size)
	}
}

func TestPurgeLeavesNoFileOfTheSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	sound := w.Run("send", "--json", "--key", "a", "one").Result().SessionID
	w.Run("send", "-c", "--key", "b", "two")
	damaged := w.Run("send", "--json", "--key", "c", "three").Result().SessionID
	kept := w.Run("send", "--json", "--key", "d", "four").Result().SessionID
	spoil(t, w.SessionFile(damaged), func([]byte) []byte { return nil })
	w.Start("doctor").Exits(1)

	for _, id := range []string{sound, damaged} {
		w.Run("sessions", "purge", id, "--yes")
		named, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", id+"*"))
		equal(t, "what is left", strings.Join(append(named, w.FilesHolding(id)...), " "), "")
	}
	equal(t, "the retry's session", w.Run("send", "--json", "--key", "d", "four").Result().SessionID, kept)
}

func TestGitIgnoresTheShowFolderHoweverItWasMade(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]model.Script{
		"by a script":     model.Calls("shell", args{"command": "mkdir .agent; cd .agent; mkdir out; echo x > out/a"}),
		"anew":            model.Calls("shell", args{"command": "rm -r .agent/out; mkdir .agent/out; echo x > .agent/out/a"}),
		"emptied":         model.Calls("shell", args{"command": ": > .agent/out/.gitignore; echo x > .agent/out/a"}),
		"by a job":        model.Calls("shell", args{"command": "d=.agent; mkdir -p $d/out; echo x > $d/out/a", "background": true}),
		"in a subfolder":  model.Calls("write", args{"path": "sub/.agent/out/a", "content": "x"}),
		"by a deep shell": model.Calls("shell", args{"command": "mkdir -p sub/.agent/out; echo x > sub/.agent/out/a"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, script.Answers(awaitsJob))
			w.Git("init")
			check(t, os.Mkdir(filepath.Join(w.dir, "sub"), 0o755))
			w.Run("send", "--yes", "draw")
			status := exec.Command("git", "status", "--porcelain", "--ignored", "--untracked-files=all")
			status.Dir, status.Env = w.dir, w.env
			output, err := status.Output()
			check(t, err)
			requireInOrder(t, string(output), "!! ", ".agent/out/a")
			requireAbsent(t, string(output), "??")
		})
	}
}
