//go:build unix

package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// fixture is a workspace with its store, and a home folder without git's settings.
type fixture struct {
	t testing.TB
	*Store
	root string
}

func newFixture(t testing.TB) *fixture {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	root := t.TempDir()
	return &fixture{t, Open(Options{Dir: filepath.Join(t.TempDir(), "checkpoints"), Workspace: root}), root}
}

// reopen replaces the store with one that remembers nothing, as in a new process.
func (f *fixture) reopen() { f.Store = Open(f.options) }

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

// write takes names and contents in turn.
func (f *fixture) write(files ...string) {
	f.t.Helper()
	for file := range slices.Chunk(files, 2) {
		f.must(os.MkdirAll(filepath.Dir(f.path(file[0])), 0o755))
		f.must(os.WriteFile(f.path(file[0]), []byte(file[1]), 0o644))
	}
}

func (f *fixture) remove(names ...string) {
	f.t.Helper()
	for _, name := range names {
		f.must(os.RemoveAll(f.path(name)))
	}
}

// settle waits until the stat cache would trust the named file, and so every file that was written before it.
func (f *fixture) settle(name string) {
	f.t.Helper()
	var stat unix.Stat_t
	f.must(unix.Lstat(f.path(name), &stat))
	for !(fileStat{changed: stat.Ctim.Nano()}).settledBy(time.Now()) {
		time.Sleep(10 * time.Millisecond)
	}
}

func (f *fixture) git(args ...string) {
	f.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		f.t.Skip("git is not installed")
	}
	cmd := exec.Command("git", append([]string{"-C", f.root, "-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(f.root))
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (f *fixture) take() ID {
	f.t.Helper()
	return f.takeSince("")
}

func (f *fixture) takeSince(since ID) ID {
	f.t.Helper()
	state, err := f.Take(f.t.Context(), "session", since)
	f.must(err)
	return state
}

// turn makes a change, and returns the span that undoes it.
func (f *fixture) turn(change func()) Span {
	f.t.Helper()
	before := f.take()
	change()
	return Span{From: f.takeSince(before), To: before}
}

func (f *fixture) compare(from, to ID) Diff {
	f.t.Helper()
	diff, err := f.Compare(from, to)
	f.must(err)
	return diff
}

// restore restores a state, and expects no problem.
func (f *fixture) restore(from, to ID) {
	f.t.Helper()
	problems, err := f.Restore(from, to)
	f.must(err)
	f.equal(problems, "[]")
}

// rewind applies spans to the workspace, and returns the paths that could not be merged.
func (f *fixture) rewind(choice Choice, spans ...Span) []Problem {
	f.t.Helper()
	now := f.takeSince(spans[0].From)
	target, problems, err := f.Apply(now, spans, choice)
	f.must(err)
	f.must(f.Hold("session", target))
	f.reopen()
	f.restore(now, target)
	return problems
}

// equal compares a value's printed form.
func (f *fixture) equal(got any, want string) {
	f.t.Helper()
	if fmt.Sprint(got) != want {
		f.t.Errorf("got  %v\nwant %v", got, want)
	}
}

func paths(changes []Change) (listed []string) {
	for _, change := range changes {
		listed = append(listed, change.Path)
	}
	return listed
}

// onDisk is a file with its content, a link with its target, or a folder.
type onDisk struct {
	mode fs.FileMode
	data string
}

// snapshot reads the workspace without the code under test.
func (f *fixture) snapshot() map[string]onDisk {
	f.t.Helper()
	all := map[string]onDisk{}
	f.must(filepath.Walk(f.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == f.root {
			return err
		}
		entry := onDisk{mode: info.Mode()}
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			entry.data = string(data)
		} else if info.Mode()&fs.ModeSymlink != 0 {
			entry.data, err = os.Readlink(path)
		}
		all[path[len(f.root)+1:]] = entry
		return err
	}))
	return all
}

func (f *fixture) matches(want map[string]onDisk) {
	f.t.Helper()
	if got := f.snapshot(); !maps.Equal(got, want) {
		for name, entry := range got {
			if want[name] != entry {
				f.t.Errorf("%q is %v %q, want %v %q", name, entry.mode, entry.data, want[name].mode, want[name].data)
			}
		}
		f.t.Fatalf("the workspace differs; it should have %q", slices.Sorted(maps.Keys(want)))
	}
}

// holds checks all that the workspace has: files as name=content, and folders as name/.
func (f *fixture) holds(want string) {
	f.t.Helper()
	var listed []string
	for name, entry := range f.snapshot() {
		if entry.mode.IsDir() {
			listed = append(listed, name+"/")
		} else {
			listed = append(listed, name+"="+entry.data)
		}
	}
	slices.Sort(listed)
	f.equal(strings.Join(listed, " "), want)
}

// stored returns the content of every file of every store, by path.
func (f *fixture) stored() map[string]onDisk {
	return (&fixture{t: f.t, root: f.options.Dir}).snapshot()
}

// stores reports whether a store's files have a text, which must be too short to be compressed.
func (f *fixture) stores(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.stored())), func(file onDisk) bool { return strings.Contains(file.data, text) })
}
