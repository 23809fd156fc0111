package workspace

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"agent/internal/checkpoint"
	"agent/internal/e2e/need"
	"agent/internal/e2e/ratio"
)

// checkpointFixture is a workspace's folder, with a home folder and a data folder of its own.
type checkpointFixture struct {
	testing.TB
	dir string
	env Env
}

func newCheckpointFixture(t testing.TB) checkpointFixture {
	f := checkpointFixture{TB: t, env: Env{"AGENT_HOME=" + t.TempDir(), "HOME=" + t.TempDir(), "AGENT_API_KEY=" + dummyKey}}
	dir, err := Resolve(t.TempDir())
	f.must(err)
	f.dir = dir
	return f
}

func (f checkpointFixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f checkpointFixture) write(name, text string) {
	f.Helper()
	path := filepath.Join(f.dir, name)
	f.must(cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

// openStates returns the checkpoint store as a new process with these deny rules has it.
func (f checkpointFixture) openStates(deny ...string) *checkpoint.Store {
	f.Helper()
	o := Options{Dir: f.dir, Env: f.env}
	o.Deny = deny
	w, err := Open(o)
	f.must(err)
	defer w.Close()
	_, states := w.Checkpoints.Of(w.Store.Workspace())
	return states
}

func (f checkpointFixture) take(states *checkpoint.Store, since checkpoint.ID) checkpoint.ID {
	f.Helper()
	state, err := states.Take(f.Context(), "session", since)
	f.must(err)
	return state
}

func TestCheckpointsFollowTheDenyRulesOfEachProcess(t *testing.T) {
	f := newCheckpointFixture(t)
	f.write("server.pem", "private")
	for _, test := range []struct {
		deny []string
		want checkpoint.Reason
	}{{nil, ""}, {[]string{"read(*.pem)"}, checkpoint.Secret}, {nil, ""}} {
		states := f.openStates(test.deny...)
		entry, err := states.Lookup(f.take(states, ""), "server.pem")
		if err != nil || entry.Reason != test.want {
			t.Errorf("with the rules %q, the reason to leave the file out is %q, want %q: %v", test.deny, entry.Reason, test.want, err)
		}
	}
}

func TestARenamedSecretFileStaysSecretInTheNextProcess(t *testing.T) {
	f := newCheckpointFixture(t)
	f.write(".env", "PASSWORD=1")
	f.take(f.openStates(), "")
	f.must(os.Rename(filepath.Join(f.dir, ".env"), filepath.Join(f.dir, "env.bak")))
	for range 2 {
		states := f.openStates()
		if entry, err := states.Lookup(f.take(states, ""), "env.bak"); err != nil || entry.Reason != checkpoint.Secret {
			t.Fatalf("the renamed file is %+v: %v", entry, err)
		}
	}
}

// BenchmarkCheckpoint compares a checkpoint of 100,000 files, three of which have changed, with git status.
// A checkpoint may cost twice as much. A new process must first read the stat cache and the packs' indexes.
func BenchmarkCheckpoint(b *testing.B) {
	program, f := need.Program(b, "git"), newCheckpointFixture(b)
	git := func(args ...string) {
		cmd := exec.Command(program, append([]string{"-C", f.dir, "-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
		cmd.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, f.env...)
		f.must(cmd.Run())
	}
	name := func(n int) string { return fmt.Sprintf("area%d/package%d/file%d.go", n/2500, n/25%100, n%25) }
	for n := range 100_000 {
		f.write(name(n), fmt.Sprintf("package p\n\nconst N = %d\n", n))
	}
	rules := "/dist\nnode_modules/\n*.py[cod]\n**/cache\n"
	for n := range 25 {
		rules += fmt.Sprintf("*.ext%d\nname%d\n", n, n)
	}
	f.write(".gitignore", rules)
	f.write("dist/out", "built")
	git("init")
	// One pack is much quicker to write than an object for each file.
	git("-c", "core.bigFileThreshold=1", "add", ".")
	git("-c", "gc.auto=0", "commit", "--quiet", "-m", "first")
	deny := []string{"read(**/*.pem)", "read(**/*.key)", "read(secrets/**)", "read(**/credentials*)", "read(~/Documents/**)"}
	states := f.openStates(deny...)
	state := f.take(states, "")
	git("status")

	round := 0
	status := func() time.Duration {
		round++
		for _, n := range []int{7, 50_007, 99_007} {
			f.write(name(n), fmt.Sprintf("package p // %d\n", round))
		}
		return ratio.Time(func() { git("status", "--porcelain") })
	}
	take := func() time.Duration {
		before := state
		took := ratio.Time(func() { state = f.take(states, before) })
		if diff, err := states.Compare(before, state); err != nil || len(diff.Files) != 3 {
			b.Fatalf("%d files changed: %v", len(diff.Files), err)
		}
		return took
	}
	b.Run("SameProcess", func(b *testing.B) { ratio.Report(b, status, take) })
	b.Run("NewProcess", func(b *testing.B) {
		ratio.Report(b, status, func() time.Duration {
			states = f.openStates(deny...)
			return take()
		})
	})
}
