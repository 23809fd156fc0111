//go:build unix

package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

func (f *fixture) omits(state ID, want string) {
	f.t.Helper()
	omissions, err := f.Omissions(state)
	f.must(err)
	f.equal(omissions, want)
}

func (f *fixture) read(state ID, path string) string {
	f.t.Helper()
	entry, err := f.Lookup(state, path)
	f.must(err)
	version, err := f.Read(entry)
	f.must(err)
	return string(version.Data)
}

// countReads counts the files that the store reads from now on.
func (f *fixture) countReads() *atomic.Int32 {
	var reads atomic.Int32
	f.options.HoldsSecret = func([]byte) bool {
		reads.Add(1)
		return false
	}
	return &reads
}

func TestAStateSaysWhatItLeavesOut(t *testing.T) {
	f := newFixture(t)
	f.options.Dir, f.options.Own = f.path("data/checkpoints"), []string{f.path("config")}
	f.options.Secret = func(path string) bool { return path == f.path("app/.env") }
	f.options.HoldsSecret = func(content []byte) bool { return bytes.Contains(content, []byte("sk-")) }
	f.reopen()
	f.limits.fileBytes, f.limits.leastFileBytes = 100, 10
	f.write(".gitignore", "*.log\nbuild/\n", "kept", "MARK kept", "a.log", "MARK log", "build/out", "MARK built", "app/.env", "MARK env",
		"notes", "MARK sk-1", "big", strings.Repeat("MARK big", 20), "config/keys", "MARK own", ".git/config", "MARK git")
	f.must(syscall.Mkfifo(f.path("pipe"), 0o600))

	state := f.take()
	f.omits(state, "[{a.log ignored} {app/.env secret} {big too large} {build/ ignored} {notes secret} {pipe not a regular file}]")
	for _, text := range []string{"log", "built", "env", "sk-1", "big", "own", "git", "kept"} {
		if got := f.stores("MARK " + text); got != (text == "kept") {
			t.Errorf("the store has %q: %v", text, got)
		}
	}
	for path, want := range map[string]Kind{"kept": File, "app": Folder, "build/a/b": LeftOut, ".git/config": LeftOut, "kept/a": Absent, "none/a": Absent} {
		if entry, err := f.Lookup(state, path); err != nil || entry.Kind != want {
			t.Errorf("Lookup(%s) = %v, %v", path, entry.Kind, err)
		}
	}

	f.write("app/.env", "changed", "b.log", "new", ".git/config", "changed", "build/more", "")
	f.remove("big")
	f.equal(f.compare(state, f.take()), "{[] [] [{app/.env secret} {b.log ignored} {big too large}]}")
}

func TestAFileThatBecomesIgnoredOrLargeIsNotDeletedAndTheReverseNotCreated(t *testing.T) {
	f := newFixture(t)
	f.limits.fileBytes, f.limits.leastFileBytes = 100, 10
	f.write(".gitignore", "old/\n", "old/a", "1", "new/a", "1", "grows", "1", "shrinks", strings.Repeat("x", 101))
	before := f.take()
	f.write(".gitignore", "new/\n", "new/a", "2", "new/b", "2", "grows", strings.Repeat("x", 101), "shrinks", "2")

	diff := f.compare(before, f.take())
	f.equal(paths(diff.Files), "[.gitignore]")
	f.equal(diff.LeftOut, "[{grows too large} {new/ ignored} {old/ ignored} {shrinks too large}]")

	after := f.takeSince(before)
	diff = f.compare(before, after)
	f.equal(paths(diff.Files), "[.gitignore new/a]")
	f.equal(diff.LeftOut, "[{grows too large} {new/b ignored} {old/ ignored} {shrinks too large}]")

	f.equal(f.rewind(Choice{}, Span{after, before}), "[]")
	f.holds(".gitignore=old/\n grows=" + strings.Repeat("x", 101) + " new/ new/a=1 new/b=2 old/ old/a=1 shrinks=2")
}

func TestTrackedFilesAndNestedRepositoriesAreRecordedAndGitIsNotTouched(t *testing.T) {
	f := newFixture(t)
	f.write(".gitignore", "*.log\nvendor/\n", "tracked.log", "1", "loose.log", "1", "vendor/x/tracked", "1", "vendor/x/loose", "1",
		"nested/own.log", "1", "nested/.gitignore", "tmp\n", "nested/tmp", "1")
	f.git("init")
	f.git("init", "nested")
	f.git("add", "--force", "tracked.log", "vendor/x/tracked")
	before, original := f.take(), f.snapshot()
	f.omits(before, "[{loose.log ignored} {nested/tmp ignored} {vendor/x/loose ignored}]")

	f.write("tracked.log", "2", "vendor/x/tracked", "2", "nested/own.log", "2")
	after := f.take()
	f.equal(paths(f.compare(before, after).Files), "[nested/own.log tracked.log vendor/x/tracked]")
	f.restore(after, before)
	f.matches(original)
}

func TestASubfolderOfARepositoryReachedThroughALinkHasItsRules(t *testing.T) {
	f := newFixture(t)
	f.write(".gitignore", "/sub/*.log\n", "sub/tracked.log", "1", "sub/loose.log", "1", "sub/own/keys", "MARK")
	f.git("init")
	f.git("add", "--force", "sub/tracked.log")
	f.options.Workspace = filepath.Join(t.TempDir(), "link")
	f.options.Own = []string{filepath.Join(f.options.Workspace, "own")}
	f.must(os.Symlink(f.path("sub"), f.options.Workspace))
	f.reopen()
	f.omits(f.take(), "[{loose.log ignored}]")
	f.equal(f.stores("MARK"), "false")
}

func TestTheAgentsOwnFolderIsNotRecordedAsAWorkspace(t *testing.T) {
	f := newFixture(t)
	f.options.Own = []string{f.root}
	if _, err := f.Take(t.Context(), "session", ""); err == nil || !strings.Contains(err.Error(), "own folders") {
		t.Errorf("got %v", err)
	}
}

func TestALinkIsNeverFollowed(t *testing.T) {
	f := newFixture(t)
	outside := &fixture{t: t, root: t.TempDir()}
	outside.write("file", "MARK")
	f.must(os.Symlink(outside.root, f.path("folder")))
	f.must(os.Symlink(outside.path("file"), f.path("file")))
	f.equal(f.read(f.take(), "file"), outside.path("file"))
	f.equal(f.stores("MARK"), "false")
}

func TestOnlyWhatChangedIsReadAndWrittenEvenByANewProcess(t *testing.T) {
	f := newFixture(t)
	for n := range 200 {
		f.write(fmt.Sprintf("%d/%d", n/10, n), fmt.Sprint(n))
	}
	f.settle("19/199")
	reads := f.countReads()
	first := f.take()
	f.equal(reads.Swap(0), "200")

	stored := f.stored()
	f.reopen()
	f.equal(f.take(), string(first))
	f.equal(reads.Swap(0), "0")
	if !maps.Equal(stored, f.stored()) {
		t.Error("an unchanged workspace changed the store")
	}

	f.write("3/30", "changed")
	f.take()
	f.equal(reads.Load(), "1")
	packs, err := f.objects.listPacks()
	f.must(err)
	added, err := readPackIndex(filepath.Join(f.objects.dir, packs[1]))
	f.must(err)
	f.equal(len(added), "3") // The file, its folder and the workspace.
}

func TestAChangeThatKeepsSizeAndTimeIsNoticed(t *testing.T) {
	f := newFixture(t)
	past := time.Now().Add(-time.Hour)
	for _, content := range []string{"one", "two"} {
		f.write("a", content)
		f.must(os.Chtimes(f.path("a"), past, past))
		f.settle("a")
		f.equal(f.read(f.take(), "a"), content)
	}
}

func TestAFileIsNotTrustedWithinATickOfItsLastChange(t *testing.T) {
	second := time.Unix(1_800_000_000, 0)
	for _, c := range []struct {
		changed, began time.Duration
		cached         int
	}{
		{time.Millisecond, 11 * time.Millisecond, 0},
		{time.Millisecond, time.Second, 1},
		{0, 2 * time.Second, 0}, // A time without a fraction may come from a clock that ticks every two seconds.
		{0, 3 * time.Second, 1},
		{time.Hour, 0, 0},
	} {
		var cache statCache
		file := item{name: "a", stat: fileStat{changed: second.Add(c.changed).UnixNano()}, entry: Entry{Kind: File}}
		cache.update(t.TempDir(), []*folder{{items: []item{file}}}, second.Add(c.began))
		if got := len(cache.folders[""]); got != c.cached {
			t.Errorf("%+v: %d files are cached", c, got)
		}
	}
}

func TestAFileThatBecomesSecretIsLeftOutAlthoughItIsCached(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1")
	f.settle("a")
	before := f.take()
	f.options.Secret = func(string) bool { return true }
	f.reopen()
	f.omits(f.take(), "[{a secret}]")
	f.remove("a")
	f.equal(f.compare(before, f.take()), "{[] [] [{a secret}]}")
}

func TestANewProcessAsksAgainAboutAFileOnlyUnderOtherRules(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1")
	f.settle("a")
	var asked []string
	for _, rules := range []string{"first", "first", "second", "second"} {
		f.options.SecretRules = func() string { return rules }
		f.options.Secret = func(string) bool {
			asked = append(asked, rules)
			return false
		}
		f.reopen()
		f.take()
	}
	f.equal(asked, "[first second]")
}

func TestASecretFileThatIsRenamedIsNeitherRecordedNorDeletedByARewind(t *testing.T) {
	f := newFixture(t)
	f.options.Secret = func(path string) bool { return path == f.path(".env") }
	f.write(".env", "MARK")
	turn := f.turn(func() { f.must(os.Rename(f.path(".env"), f.path("backup"))) })
	f.equal(f.compare(turn.To, turn.From), "{[] [] [{.env secret} {backup secret}]}")
	f.equal(f.rewind(Choice{}, turn), "[]")
	f.holds("backup=MARK")
	f.equal(f.stores("MARK"), "false")
}

func TestAHugeWorkspaceLosesItsLargestFilesAndThenIsRefusedUnread(t *testing.T) {
	f := newFixture(t)
	f.limits = limits{entries: 5, fileBytes: 100, leastFileBytes: 10, totalBytes: 25}
	f.write("a", strings.Repeat("a", 10), "b", strings.Repeat("b", 10), "c", strings.Repeat("c", 40))
	f.omits(f.take(), "[{c too large}]")

	reads := f.countReads()
	refused := func(want string) {
		t.Helper()
		if _, err := f.Take(t.Context(), "session", ""); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v", err)
		}
	}
	f.write("d", strings.Repeat("d", 10))
	refused("more than 25 B")
	f.write("e/f", "")
	refused("more than 5 files and folders")
	f.equal(reads.Load(), "0")
}

func TestACancelledTakeLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	f.write("a", "MARK", "b", "MARK too")
	ctx, cancel := context.WithCancel(t.Context())
	f.options.HoldsSecret = func([]byte) bool {
		cancel()
		return false
	}
	if _, err := f.Take(ctx, "session", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	left, err := os.ReadDir(f.objects.dir)
	f.must(err)
	f.equal(left, "[]")
	f.equal(f.read(f.take(), "a"), "MARK")
}

func TestFilesMayComeAndGoDuringATake(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1", "b", "1", "c", "1", "d", "1", ".env", "MARK")
	f.options.Secret = func(path string) bool { return path == f.path(".env") }
	var changed atomic.Bool
	f.options.HoldsSecret = func([]byte) bool {
		if !changed.Swap(true) {
			f.remove("b", "c", "d")
			f.must(os.Symlink(".env", f.path("c")))
			f.must(syscall.Mkfifo(f.path("d"), 0o600))
		}
		return false
	}
	state := f.take()
	f.omits(state, "[{.env secret} {d unreadable}]")
	f.equal(f.read(state, "b")+"|"+f.read(state, "c"), "|.env")
	f.equal(f.stores("MARK"), "false")
}

func TestSeveralStoresTakeAndReleaseAtOnce(t *testing.T) {
	f := newFixture(t)
	f.write("shared", "common")
	var group errgroup.Group
	for n := range 4 {
		group.Go(func() error {
			store, name := Open(f.options), fmt.Sprint("session", n)
			for round := range 4 {
				content := fmt.Sprint(name, round)
				if err := os.WriteFile(f.path(name), []byte(content), 0o644); err != nil {
					return err
				}
				state, err := store.Take(t.Context(), name, "")
				if err != nil {
					return err
				}
				for path, want := range map[string]string{name: content, "shared": "common"} {
					entry, lookupErr := store.Lookup(state, path)
					version, readErr := store.Read(entry)
					if err := errors.Join(lookupErr, readErr); err != nil || string(version.Data) != want {
						return errors.Join(err, fmt.Errorf("%s holds %q", path, version.Data))
					}
				}
				if err := Release(f.options.Dir, name); err != nil {
					return err
				}
			}
			return nil
		})
	}
	f.must(group.Wait())
	f.equal(len(f.stored()), "1") // The lock.
}
