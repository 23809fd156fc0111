package host_test

import (
	"os"
	"testing"

	"agent/internal/session"
)

func TestWhatALaterTurnIgnoresIsStillRewound(t *testing.T) {
	r := start(t, worker, yes)
	r.write("old.log", []byte("mine\n"))
	before := r.tree()
	r.run("mkdir -p out/deep; echo 1 > out/deep/a; echo 2 > new.log; echo 3 >> old.log")
	r.run(`printf 'out/\n*.log\n' > .gitignore`)
	r.run("echo 4 > later")
	after := r.tree()
	r.rewinds(0, both)
	r.equal(r.tree(), before)
	r.undoRewind()
	r.equal(r.tree(), after)
}

func TestARewindDoesNotDeleteAnIgnoredFileThatWasRenamed(t *testing.T) {
	r := start(t, worker, yes)
	r.write(".gitignore", []byte("*.log\n"))
	r.write("results.log", []byte("the only copy\n"))
	r.run("mv results.log results.txt")
	r.run("echo 1 > other")
	_, err := r.rewind(0, files)
	if err == nil {
		t.Fatal("the rewind did not stop")
	}
	r.contains(err.Error(), "results.txt cannot be restored: it was renamed from results.log")
	r.rewinds(0, session.Rewind{Files: true, Spare: []string{"results.txt"}})
	r.holds("results.txt", "the only copy\n")
}

func TestARepositoryThatIsMovedOrDeletedIsNamed(t *testing.T) {
	r := start(t, worker, yes)
	r.must(os.MkdirAll(r.path("nested/.git"), 0o755))
	r.write("nested/a", []byte("a\n"))
	r.run("rm -r nested")
	_, caveats := r.patch()
	r.contains(caveats, "left out of the checkpoints: nested/.git/")
}

func TestALineEndInAFilesNameAddsNoLineToItsDiff(t *testing.T) {
	r := start(t, worker, yes)
	r.run(`echo text > "$(printf 'a\n+b')"`)
	changes, err := session.Call(r.ctx, r.session, session.ReadChanges{})
	r.must(err)
	r.contains(changes.Files[0].Diff, `a\n+b`)
}

func TestFilesMadeOnlyToBeShownNeedNoNotice(t *testing.T) {
	r := start(t, worker, yes)
	r.write("app/main", []byte("main"))
	r.equal(r.run("echo a > .agent/out/a.svg; echo b > app/.agent/out/b.svg").Summary(), "")
	r.equal(r.run("mkdir .agent/out/site; echo b > .agent/out/a.svg; echo a > a").Summary(), "1 file changed, +1 -0")
	_, caveats := r.patch()
	r.lacks(caveats, ".agent")
}

func TestAResultListsSomeLeftOutPathsAndCountsTheRest(t *testing.T) {
	r := start(t, worker, yes)
	r.write(".gitignore", []byte("*.log\n"))
	result := r.run("for i in $(seq 250); do echo x > $i.log; done")
	r.equal([]int{len(result.LeftOut), result.MoreLeftOut}, []int{100, 150})
	r.contains(result.Summary(), "and 247 more")
}
