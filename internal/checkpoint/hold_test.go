//go:build unix

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (f *fixture) takeFor(holder string) ID {
	f.t.Helper()
	state, err := f.Take(f.t.Context(), holder, "")
	f.must(err)
	return state
}

func (f *fixture) isMissing(err error) {
	f.t.Helper()
	if !errors.Is(err, ErrMissing) {
		f.t.Errorf("got %v, want ErrMissing", err)
	}
}

// damage changes a text wherever the store has it.
func (f *fixture) damage(text string) {
	for path, file := range f.stored() {
		if strings.Contains(file.data, text) {
			spoilt := strings.ReplaceAll(file.data, text, strings.Repeat("?", len(text)))
			f.must(os.WriteFile(filepath.Join(f.options.Dir, path), []byte(spoilt), 0o600))
		}
	}
}

func TestReleaseDeletesWhatOnlyThatHolderHeld(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("compressed\n", 1000)
	f.write("common", long, "private-name", "private content")
	f.settle("private-name")
	private := f.takeFor("first")
	f.remove("private-name")
	f.write("other", "other content")
	kept := f.takeFor("second")
	f.must(f.Hold("fork", kept))
	f.must(os.WriteFile(filepath.Join(f.objects.dir, partialPrefix+"killed"), []byte("private too"), 0o600))
	f.equal(f.stores("private content"), "true")

	f.must(Release(f.options.Dir, "first", "second", "unknown"))
	f.equal(f.stores("private"), "false")
	f.equal(f.read(kept, "common"), long)
	_, err := f.Compare(private, kept)
	f.isMissing(err)

	f.must(Release(f.options.Dir, "fork"))
	f.equal(len(f.stored()), "1") // The lock.
	f.equal(f.read(f.take(), "common"), long)
}

func TestACachedFileIsReadAgainOnceItsContentIsReleased(t *testing.T) {
	f := newFixture(t)
	f.takeFor("stays")
	f.write("a", "content")
	f.settle("a")
	f.takeFor("goes")
	f.must(Release(f.options.Dir, "goes"))
	f.equal(f.read(f.take(), "a"), "content")
}

func TestAFileWithTheBytesOfAFolderDoesNotHideItFromRelease(t *testing.T) {
	f := newFixture(t)
	inner := tree{{"a", Version{File, 0o644, []byte("kept")}.entry()}}
	f.write("a", string(inner.encode()), "b/a", "kept")
	f.must(os.Chmod(f.path("b/a"), 0o644))
	state := f.takeFor("stays")
	f.takeFor("goes")
	f.must(Release(f.options.Dir, "goes"))
	f.equal(f.read(state, "b/a"), "kept")
}

func TestAStoreThatIsNotUsedCreatesNothing(t *testing.T) {
	f := newFixture(t)
	f.must(Release(f.options.Dir, "session"))
	f.must(f.Adopt("session"))
	for _, state := range []ID{"", "../x", ID(strings.Repeat("ab", 32))} {
		f.isMissing(f.Hold("session", state))
		_, err := f.Lookup(state, "a")
		f.isMissing(err)
		_, err = f.Compare(state, state)
		f.isMissing(err)
		_, _, err = f.Apply(state, nil, Choice{})
		f.isMissing(err)
	}
	for _, holder := range []string{"", ".", "..", "../a", "a/b"} {
		if _, err := f.Take(t.Context(), holder, ""); err == nil || Release(f.options.Dir, holder) == nil {
			t.Errorf("%q is taken for a holder", holder)
		}
	}
	if _, err := os.Stat(f.options.Dir); !os.IsNotExist(err) {
		t.Errorf("the folder of stores: %v", err)
	}
}

func TestAFileCannotPassForAStateThatReachesIntoGitOrOutside(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{".git", "..", "a/b"} {
		forged := tree{{name, Entry{Kind: Folder, object: emptyTree}}}.encode()
		f.write("forged", string(forged))
		f.take()
		f.isMissing(f.Hold("session", idOf(Version{Data: forged}.entry())))
	}
}

func TestStatesFollowASessionToARenamedFolder(t *testing.T) {
	f := newFixture(t)
	f.write("a", "moved")
	moved := f.takeFor("moves")
	f.write("a", "left")
	left := f.takeFor("stays")

	renamed := &fixture{t: t, root: t.TempDir()}
	renamed.Store = Open(Options{Dir: f.options.Dir, Workspace: renamed.root})
	f.must(renamed.Adopt("moves"))
	f.must(renamed.Adopt("moves"))
	f.equal(renamed.read(moved, "a"), "moved")
	f.equal(f.read(left, "a"), "left")
	_, err := renamed.Lookup(left, "a")
	f.isMissing(err)
	_, err = f.Lookup(moved, "a")
	f.isMissing(err)
}

func TestDamageStopsARestoreBeforeItBeginsAndALaterStateMendsIt(t *testing.T) {
	f := newFixture(t)
	f.write("a", "first a", "b", "first b")
	before := f.take()
	f.write("a", "2", "b", "2")
	after := f.take()
	f.damage("first b")
	_, err := f.Restore(after, before)
	f.isMissing(err)
	f.holds("a=2 b=2")

	f.write("c", "first b")
	f.take()
	f.reopen()
	f.restore(after, before)
	f.holds("a=first a b=first b c=first b")
}

func TestADamagedCacheOrIndexCostsOnlyTime(t *testing.T) {
	f := newFixture(t)
	f.write("name", "content")
	f.settle("name")
	state := f.take()
	for _, text := range []string{statCacheMagic, packMagic} {
		f.damage(text)
		f.reopen()
		f.equal(f.take(), string(state))
		f.equal(f.read(state, "name"), "content")
	}
}

func TestManySmallPacksAreJoined(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1")
	state := f.take()
	packs, err := f.objects.listPacks()
	f.must(err)
	for n := range maxSmallPacks {
		f.must(os.Link(filepath.Join(f.objects.dir, packs[0]), filepath.Join(f.objects.dir, fmt.Sprint(n, packSuffix))))
	}
	earlier := *f
	f.reopen()
	f.take()
	packs, err = f.objects.listPacks()
	f.must(err)
	f.equal(len(packs), "1")
	f.equal(earlier.read(state, "a"), "1")
}

func TestWaitingForTheLockEndsWithTheContext(t *testing.T) {
	f := newFixture(t)
	unlock, err := tryLock(f.options.Dir, exclusive)
	f.must(err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lock(ctx, f.options.Dir, shared); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAStoreOfTheFirstFormatIsStillRead(t *testing.T) {
	f := newFixture(t)
	empty := f.takeFor("other")
	f.must(os.CopyFS(f.dir, os.DirFS("testdata/format1")))
	held, err := readHolds(f.dir, "session")
	f.must(err)
	f.restore(empty, held[0])
	f.holds(".gitignore=*.log\n dir/ dir/long=" + strings.Repeat("line\n", 300) + " empty/ link=run run=#!/bin/sh\n")
	f.equal(fmt.Sprint(f.snapshot()["run"].mode, f.snapshot()["empty"].mode), "-rwxr-xr-x drwx------")
	f.omits(held[0], "[{a.log ignored}]")
}
