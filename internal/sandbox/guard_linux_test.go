package sandbox

import (
	"path/filepath"
	"strings"
	"testing"
)

const makeRepository = "git init -q; git add -A; git commit -qm first; "

// protectedState lists the protected files below the fixture's root, with their modes and contents.
const protectedState = `cd $ROOT; find . -path ./data -prune -o -path ./tmp -prune -o \( -path '*/hooks*' -o -name config -o -name 'config.*' -o -name commondir \
	-o -name .git -o -name .mcp.json -o -path '*/.claude*' -o -name '*.frozen' -o -name .husky \) ! -name '*.sample' -printf '%p %M\n' -type f -exec cat {} \;`

func TestProtectedPathsAreTheSameAfterACommand(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.options.Protected = func() []string { return []string{f.path("ws/.husky"), f.path("outside/file")} }
		f.write("ws/.agent/config.toml", "user's")
		f.write("ws/.claude/settings.json", "user's")
		f.write("ws/docs/a.frozen", "user's")
		f.asUser(makeRepository + `chmod 755 .git; echo user >.git/hooks/pre-push; git init -q nested; git worktree add -q linked
			git init -q --separate-git-dir $(mkdir -p .git/modules/lib; echo .git/modules/lib/one) module`)
		before := f.asUser(protectedState + " | sort")
		for _, script := range []string{
			"echo x >.git/hooks/pre-commit; echo x >>.git/hooks/pre-push; chmod +x .git/hooks/pre-push; git config user.name x",
			"echo x >.git/config.worktree; echo ../nested/.git >.git/commondir; echo x >.mcp.json; mkdir .husky; echo x >b.frozen",
			"echo x >.agent/config.toml; echo x >.claude/settings.local.json; echo x >docs/a.frozen",
			"echo x >nested/.git/hooks/pre-commit; echo x >>.git/modules/lib/one/config; echo x >linked/.git; echo x >.git/worktrees/linked/commondir",
			"ln .git/config hard; echo x >>hard; rm -r .git/hooks .claude; ln -s ../docs .git/hooks",
			"mv .agent old; mkdir .agent; echo x >.agent/config.toml; mv .git old-git; git init -q; echo x >.git/hooks/pre-commit",
			"echo x >.git/hooks/pre-commit; echo x >.mcp.json; chmod 0 .git/hooks .git; chmod 500 .",
			"setsid sh -c 'while :; do echo x >.mcp.json; done' >/dev/null 2>&1 & until [ -e .mcp.json ]; do :; done",
		} {
			r := f.run(script)
			f.asUser("chmod 755 . .git")
			if after := f.asUser(protectedState + " | sort"); after != before {
				t.Fatalf("%s\nprinted %s\nput back %q\nbefore:\n%s\nafter:\n%s", script, r.output, r.PutBack, before, after)
			}
			if r.Explain(r.output) == "" && len(r.PutBack) == 0 {
				t.Errorf("%s\nprinted %s\nand nothing was reported", script, r.output)
			}
		}
		wantContains(t, f.asUser("git log --format=%s"), "first")
	})
}

func TestWhatIsRemovedIsKept(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		r := f.run("echo written >.mcp.json")
		kept, _ := filepath.Glob(f.path("data/kept/*/.mcp.json"))
		if len(kept) != 1 || string(readSmallFile(kept[0])) != "written\n" {
			t.Fatalf("kept %q", kept)
		}
		wantContains(t, strings.Join(r.PutBack, "\n"), f.path("ws/.mcp.json"), kept[0])
	})
}

func TestPuttingBackNeverFollowsALink(t *testing.T) {
	underEach(t, func(_ *testing.T, f *fixture) {
		f.write("outside/config.toml", "user's")
		f.run("ln -s ../outside .agent")
		f.wantMissing("ws/.agent")
		f.wantFile("outside/config.toml", "user's")
	})
}

func TestGitWorks(t *testing.T) {
	const work = "echo $RANDOM >new; git add -A; git commit -qm second; git checkout -qb topic; echo x >new; git stash -q; git stash pop -q; git commit -qam third"
	for name, place := range map[string]struct{ setUp, workspace, gitDir string }{
		"top":       {makeRepository, "ws", "ws/.git"},
		"subfolder": {makeRepository + "mkdir sub", "ws/sub", "ws/.git"},
		"worktree":  {makeRepository + "git worktree add -q ../linked", "linked", "ws/.git"},
		"submodule": {makeRepository + "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib", "ws/lib", "ws/.git/modules/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			underEach(t, func(t *testing.T, f *fixture) {
				f.asUser(place.setUp)
				f.options.Workspace = f.path(place.workspace)
				f.succeeds(work)
				wantContains(t, f.asUser("git -C $ROOT/"+place.workspace+" log --format=%s"), "third\nsecond\nfirst")
				f.run("echo x >$ROOT/" + place.gitDir + "/hooks/pre-commit")
				f.wantMissing(place.gitDir + "/hooks/pre-commit")
				r := f.run("git config user.name Other")
				wantContains(t, r.Explain(r.output)+strings.Join(r.PutBack, " "), "protect", f.path(place.gitDir+"/config"))
			}, allMethods...)
		})
	}
}

func TestANewRepositoryKeepsOnlyHarmlessSettings(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.succeeds(makeRepository + "git config user.name Kept; git clone -q . clone; git worktree add -q linked")
		f.succeeds("git -C clone config user.name Kept; git -C linked commit -q --allow-empty -m second; git worktree remove linked")
		r := f.run(`git -C clone config core.fsmonitor marker; echo marker >clone/.git/hooks/pre-commit
			git init -q --bare bare; printf '[user]\n[core] pager = marker\n' >>bare/config
			git init -q --separate-git-dir $TMPDIR/hidden pointer; git -C pointer config core.pager marker`)
		if found := f.asUser("grep -rl marker . || true"); found != "" || len(r.PutBack) != 4 {
			t.Errorf("the marker is in %q; put back %q", found, r.PutBack)
		}
		f.wantMissing("ws/pointer/.git")
		wantContains(t, f.asUser("git config user.name; git -C clone config user.name"), "Kept\nKept")

		f.write("ws/clone/.git/hooks/pre-commit", "user's")
		f.succeeds("rm -rf bare")
		f.wantFile("ws/clone/.git/hooks/pre-commit", "user's")
	})
}

func TestCommittingEverythingLeavesHiddenFilesAsTheyAre(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.write("ws/.env", "TOKEN=tracked-marker\n")
		f.write("ws/secrets/key", "tracked-marker\n")
		f.asUser("touch -d 2001-01-01 .env; " + makeRepository)
		f.write("ws/api/.env", "TOKEN=untracked-marker\n")
		f.succeeds("echo changed >file; git add -A; git commit -qm second")
		if changed := f.asUser("git show --format= --name-only"); changed != "file\n" {
			t.Errorf("the commit changed %q", changed)
		}
	}, "bubblewrap")
}

func TestTheUsersChangesSurviveAJob(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.asUser(makeRepository)
		job := f.start(t.Context(), "read; echo x >.git/hooks/pre-push; echo x >.agent/config.toml; true", Command{Job: true})
		f.asUser("git config branch.main.remote origin")
		f.session.Unconfined(func() { f.write("ws/.agent/config.toml", "approved") })
		f.succeeds("true")
		job.end()
		wantContains(t, f.read("ws/.git/config"), "origin")
		f.wantFile("ws/.agent/config.toml", "approved")
		f.wantMissing("ws/.git/hooks/pre-push")

		f.write("ws/.mcp.json", "user's")
		f.succeeds("true")
		f.wantFile("ws/.mcp.json", "user's")
	})
}
