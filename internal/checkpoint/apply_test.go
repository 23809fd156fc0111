//go:build unix

package checkpoint

import (
	"os"
	"strings"
	"testing"
)

func only(name string) Choice { return Choice{Only: func(path string) bool { return path == name }} }

var forceAll = Choice{Force: func(string) bool { return true }}

func TestUndoingTurnsKeepsTheUsersEdits(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1\n2\n3\n4\n", "gone", "x")
	first := f.turn(func() { f.write("a", "agent\n2\n3\n4\n", "new/agents", "x") })
	f.write("a", "agent\nuser\n3\n4\n", "new/users", "x", "mine", "x")
	second := f.turn(func() {
		f.write("a", "agent\nuser\n3\nagent\n")
		f.must(os.Chmod(f.path("a"), 0o755))
		f.remove("gone")
	})
	f.write("a", "agent\nuser\n3\nagent\nlast\n")

	f.equal(f.rewind(Choice{}, second, first), "[]")
	f.holds("a=1\nuser\n3\n4\nlast\n gone=x mine=x new/ new/users=x")
	f.equal(f.snapshot()["a"].mode&0o111, "----------")
}

func TestAPathThatCannotBeMergedStaysWholeUnlessItIsForced(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1\n2\n", "deleted", "1", "fine", "1")
	first := f.turn(func() { f.write("a", "agent\n2\n", "deleted", "2", "fine", "2", "created", "agent") })
	f.write("a", "user\n2\n", "created", "user")
	f.remove("deleted")
	second := f.turn(func() { f.write("a", "user\nagent\n") })

	const changed = "it has since been changed in a way that cannot be merged"
	f.equal(f.rewind(Choice{}, second, first), "[{a "+changed+"} {created "+changed+"} {deleted it has since been deleted}]")
	f.holds("a=user\nagent\n created=user fine=1")
	f.equal(f.rewind(forceAll, second, first), "[]")
	f.holds("a=1\n2\n deleted=1 fine=1")
}

func TestChangesThatCancelDoNotConflictWithALaterEdit(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1")
	turn := f.turn(func() { f.write("a", "2", "dir/new", "2") })
	f.write("unrelated", "1")
	rewind := f.turn(func() { f.rewind(Choice{}, turn) })
	f.write("a", "user", "dir/new", "user")
	f.equal(f.rewind(Choice{}, rewind, turn), "[]")
	f.holds("a=user dir/ dir/new=user unrelated=1")
}

func TestAStepThatTheUserHasTakenBackIsNoConflict(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1")
	first := f.turn(func() { f.write("a", "2") })
	second := f.turn(func() { f.write("a", "3") })
	f.write("a", "2")
	f.equal(f.rewind(Choice{}, second, first), "[]")
	f.holds("a=1")
}

func TestOneFileIsRevertedWithTheFoldersThatItNeeds(t *testing.T) {
	f := newFixture(t)
	f.write("old/deep/a", "1", "old/b", "1")
	f.must(os.Chmod(f.path("old/deep"), 0o700))
	turn := f.turn(func() {
		f.remove("old")
		f.write("new/deep/a", "2", "other", "2")
		f.must(os.Mkdir(f.path("empty"), 0o755))
	})
	f.equal(f.rewind(only("old/deep/a"), turn), "[]")
	f.equal(f.rewind(only("new/deep/a"), turn), "[]")
	f.holds("empty/ old/ old/deep/ old/deep/a=1 other=2")
	f.equal(f.snapshot()["old/deep"].mode, "drwx------")
}

func TestAFileDoesNotReplaceAFolderThatHoldsTheUsersWork(t *testing.T) {
	f := newFixture(t)
	f.write("a", "file")
	turn := f.turn(func() {
		f.remove("a")
		f.write("a/agents", "1")
	})
	f.write("a/users", "1")
	f.equal(f.rewind(forceAll, turn), "[{a a file and a folder would both have this name}]")
	f.holds("a/ a/agents=1 a/users=1")
}

func TestWhatIsLeftOutIsNeverOverwritten(t *testing.T) {
	f := newFixture(t)
	f.limits.fileBytes, f.limits.leastFileBytes = 20, 10
	f.write(".gitignore", "*.pyc\n", "grows", "1")
	turn := f.turn(func() { f.write("grows", "2", "pkg/a.py", "2", "pkg/a.pyc", "2") })
	large := strings.Repeat("x", 21)
	f.write("grows", large)
	f.equal(f.rewind(forceAll, turn), "[{grows checkpoints now leave it out (too large)}]")
	f.holds(".gitignore=*.pyc\n grows=" + large + " pkg/ pkg/a.pyc=2")
}

func TestAFileThatGrewTooLargeAndWasThenDeletedComesBack(t *testing.T) {
	f := newFixture(t)
	f.limits.fileBytes, f.limits.leastFileBytes = 20, 10
	f.write("a", "1")
	first := f.turn(func() { f.write("a", strings.Repeat("x", 21)) })
	second := f.turn(func() { f.remove("a") })
	f.equal(f.rewind(Choice{}, second, first), "[]")
	f.holds("a=1")
}

func TestApplyingWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.write("a", "1\n2\n")
	turn := f.turn(func() { f.write("a", "agent\n2\n") })
	f.write("a", "agent\nuser\n")
	now := f.take()
	target, _, err := f.Apply(now, []Span{turn}, Choice{})
	f.must(err)
	f.equal(f.read(target, "a"), "1\nuser\n")
	f.holds("a=agent\nuser\n")
	f.reopen()
	_, err = f.Lookup(target, "a")
	f.isMissing(err)
}
