//go:build unix

package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestRestoreLeavesAloneWhatHasChangedInTheMeantime(t *testing.T) {
	f := newFixture(t)
	f.write("edited", "1", "deleted", "1", "taken", "1", "fine", "1")
	turn := f.turn(func() {
		f.write("edited", "2", "created", "2", "fine", "2", "dir/a", "2")
		f.remove("deleted", "taken")
	})
	f.write("edited", "user", "created", "u", "deleted", "u", "taken/a", "u", "dir/b", "u")
	problems, err := f.Restore(turn.From, turn.To)
	f.must(err)
	const changed = " it has been changed in the meantime}"
	f.equal(problems, "[{created"+changed+" {deleted"+changed+" {edited"+changed+" {taken a folder or a special file is in its place}]")
	f.holds("created=u deleted=u dir/ dir/b=u edited=user fine=1 taken/ taken/a=u")
}

func TestRestoreNeverWritesThroughALink(t *testing.T) {
	f := newFixture(t)
	outside := &fixture{t: t, root: t.TempDir()}
	outside.write("a", "2", "created", "2", "hard", "2")
	f.write("out/a", "1", "in/a", "1", "link", "1", "hard", "1", "inside/a", "2")
	turn := f.turn(func() {
		f.write("out/a", "2", "out/created", "2", "in/a", "2")
		f.remove("link", "hard")
		f.must(os.Symlink(outside.path("a"), f.path("link")))
		f.must(os.Link(outside.path("hard"), f.path("hard")))
	})
	f.remove("out", "in")
	f.must(os.Symlink(outside.root, f.path("out")))
	f.must(os.Symlink("inside", f.path("in")))

	problems, err := f.Restore(turn.From, turn.To)
	f.must(err)
	f.equal(problems, fmt.Sprintf("[{in/a %v} {out/a %[1]v}]", errNotFolder))
	outside.holds("a=2 created=2 hard=2")
	f.holds("hard=1 in=inside inside/ inside/a=2 link=1 out=" + outside.root)
}

// rerun starts the current test again in another process, with more variables.
func rerun(t *testing.T, binary string, variables ...string) *exec.Cmd {
	cmd := exec.Command(binary, "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variables...)
	return cmd
}

func TestAKilledRestoreCanBeFinishedOrUndone(t *testing.T) {
	if job := strings.Split(os.Getenv("CHECKPOINT_RESTORE"), "\n"); len(job) == 4 {
		if _, err := Open(Options{Dir: job[0], Workspace: job[1]}).Restore(ID(job[2]), ID(job[3])); err != nil {
			t.Fatal(err)
		}
		return
	}
	f := newFixture(t)
	write := func(content string) {
		for n := range 60 {
			f.write(fmt.Sprintf("dir/%02d", n), strings.Repeat(content, 10_000+n))
		}
	}
	write("old\n")
	f.write("swapped", "file")
	old, oldFiles := f.take(), f.snapshot()
	write("new\n")
	f.remove("swapped")
	f.write("swapped/a", "folder")
	fresh, freshFiles := f.take(), f.snapshot()

	killRestore := func() {
		cmd := rerun(t, os.Args[0], "CHECKPOINT_RESTORE="+strings.Join([]string{f.options.Dir, f.root, string(fresh), string(old)}, "\n"))
		f.must(cmd.Start())
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
			if data, _ := os.ReadFile(f.path("dir/05")); strings.HasPrefix(string(data), "old") {
				break
			}
		}
		f.must(cmd.Process.Kill())
		_ = cmd.Wait() // It was killed, unless it had finished.
		now := f.snapshot()
		f.equal(now["dir/05"] == oldFiles["dir/05"], "true")
		for name := range oldFiles {
			if strings.HasPrefix(name, "dir/") && now[name] != oldFiles[name] && now[name] != freshFiles[name] {
				t.Errorf("%s is torn", name)
			}
		}
		f.write("dir/"+restoreTempPrefix+strings.Repeat("A", 26), "half")
		if listed := fmt.Sprint(paths(f.compare(fresh, f.take()).Files)); strings.Contains(listed, restoreTempPrefix) {
			t.Errorf("a temporary file counts as a change: %s", listed)
		}
	}
	killRestore()
	f.restore(old, fresh)
	f.matches(freshFiles)
	killRestore()
	f.restore(fresh, old)
	f.matches(oldFiles)
}

// rerunWithoutRoot runs the current test as an ordinary user if this process is root, and reports whether it did.
func rerunWithoutRoot(t *testing.T) bool {
	if os.Getuid() != 0 {
		return false
	}
	const nobody = 65534
	f := &fixture{t: t}
	// The test's binary and its temporary folders are closed to other users.
	dir, err := os.MkdirTemp("/tmp", "checkpoint")
	f.must(err)
	defer os.RemoveAll(dir)
	binary, err := os.ReadFile(os.Args[0])
	f.must(err)
	f.must(os.WriteFile(filepath.Join(dir, "test"), binary, 0o700))
	f.must(os.Chmod(filepath.Join(dir, "test"), 0o755))
	f.must(os.Chmod(dir, 0o777))
	cmd := rerun(t, filepath.Join(dir, "test"), "TMPDIR="+dir, "GOTMPDIR=", "GORACE=")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		t.Skipf("root cannot become another user here: %v", err)
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return true
}

func TestAnOrdinaryUserRestoresReadOnlyFoldersAndIsToldWhatIsUnreadable(t *testing.T) {
	if rerunWithoutRoot(t) {
		return
	}
	f := newFixture(t)
	chmod := func(mode os.FileMode, names ...string) {
		for _, name := range names {
			f.must(os.Chmod(f.path(name), mode))
		}
	}
	f.write("locked/a", "1", "gone/deep/a", "1")
	chmod(0o555, "locked", "locked/a", "gone/deep", "gone")
	original := f.snapshot()
	turn := f.turn(func() {
		chmod(0o755, "locked", "locked/a", "gone", "gone/deep")
		f.remove("gone")
		f.write("locked/a", "2", "new/a", "2")
		chmod(0o555, "locked", "new")
	})
	f.restore(turn.From, turn.To)
	f.matches(original)
	chmod(0o755, "locked") // A kill would leave it so.
	f.restore(turn.From, turn.To)
	f.matches(original)

	chmod(0, "locked/a", "gone")
	f.equal(f.compare(turn.To, f.take()), "{[] [] [{gone/ unreadable} {locked/a unreadable}]}")
	chmod(0o755, "locked", "gone", "gone/deep")
}
