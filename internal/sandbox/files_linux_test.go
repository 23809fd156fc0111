package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACommandWritesOnlyWhereItMay(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.options.Writable = []string{f.path("added")}
		before := f.asUser("stat -c '%a %Y' ../outside/file; touch -d 2001-01-01 ../outside/old")
		f.succeeds(`echo a >new; mkdir dir; echo b >dir/new; chmod +x new; touch -d 2001-01-01 new; cp -p new copy; rm file
			echo c >../added/new; echo d >$(mktemp); echo e >/dev/null; echo f >/dev/stderr; cat <(echo g); ln -s ../outside link`)
		f.wantFile("ws/dir/new", "b\n")
		f.wantFile("added/new", "c\n")
		wantContains(t, f.asUser("stat -c '%a %y' copy"), "755 2001-01-01")
		f.eachFails(f.run, "echo >../outside/new", "echo >../outside/file", "echo >link/file", "rm ../outside/file", "mkdir ../outside/dir",
			"mv ../outside/file .", "ln ../outside/file hard", "chmod 777 ../outside/file", "chmod 777 link/file", "touch ../outside/old",
			`perl -e 'truncate "../outside/file", 0 or die'`, `perl -MFcntl -e 'sysopen F, "../outside/file", O_RDONLY|O_TRUNC or die'`,
			`perl -e 'open F, "../outside/file"; chmod 0777, \*F or die'`, "echo >~/.bashrc", "echo >../tmp/new", "echo >../data/config.toml")
		f.wantFile("outside/file", "outside")
		if after := f.asUser("stat -c '%a %Y' ../outside/file"); after != before {
			t.Errorf("the file outside went from %q to %q", before, after)
		}
	}, allMethods...)
}

func TestAReadOnlyCommandWritesOnlyToTheTemporaryFolder(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.options.Environ = append(f.options.Environ, "GOCACHE="+f.path("cache"))
		f.write("cache/file", "")
		f.write("ws/api/.env", "TOKEN=env-marker")
		f.eachFails(f.runReadOnly, "echo >new", "echo >file", "rm file", "chmod +x file", "touch file", "echo >../cache/new", "cat api/.env")
		r := f.runReadOnly("set -e; cat file; ls; cd $TMPDIR; echo kept >script; chmod +x script; mkdir -p $GOCACHE")
		if r.Code != 0 || r.output != "insideapi\nfile\n" {
			t.Errorf("exit code %d, output %q", r.Code, r.output)
		}
		if kept := readSmallFile(filepath.Join(f.session.TempDir(), "script")); string(kept) != "kept\n" {
			t.Errorf("the temporary folder has %q", kept)
		}
	}, allMethods...)
}

func TestCredentialsAndTheAgentsFilesAreHidden(t *testing.T) {
	underEach(t, func(_ *testing.T, f *fixture) {
		for _, name := range []string{"home/.ssh/id_ed25519", "home/.netrc", "home/.config/gh/hosts.yml", "home/.config/other", "dotfiles/aws/credentials"} {
			f.write(name, "marker")
		}
		f.asUser("ln -s ../dotfiles/aws ~/.aws")
		f.options.Readable = []string{f.path("data/sessions/one.out")}
		f.eachFails(f.run, "cat ../data/keys/provider", "cat ~/.ssh/id_ed25519", "cat ~/.netrc", "cat ~/.config/gh/hosts.yml",
			"cat ~/.aws/credentials", "cat ../dotfiles/aws/credentials", "ln -s ~/.netrc link; cat link", "ln ~/.netrc hard", "chmod 777 ~/.netrc",
			"cat /proc/$PPID/root$HOME/.netrc", "unshare -Urm sh -c 'umount ~/.ssh; cat ~/.ssh/id_ed25519'")
		f.write("data/sessions/one.out/1", "saved")
		f.write("data/sessions/two.out/1", "marker")
		f.succeeds("cat ~/.gitconfig ~/.config/other ../outside/file /etc/passwd ../data/sessions/one.out/1; ls / ~")
		f.eachFails(f.run, "cat ../data/sessions/two.out/1", "echo >../data/sessions/one.out/1")
	}, allMethods...)
}

func TestTheValuesOfHiddenFilesInTheWorkspaceNeverReachTheOutput(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.write("ws/.env", "TOKEN=first-marker\nMODE=development\n")
		f.write("ws/secrets/key", "second-marker\n")
		f.write("ws/config/real", "TOKEN=third-marker\n")
		f.write("ws/venv/.env/bin/python", "not secret")
		f.asUser("mkdir linked; ln -s ../config/real linked/.env")
		output := f.run("cat .env secrets/key config/real venv/.env/bin/python; . ./.env; echo $TOKEN development").output
		f.write("ws/api/.env", "export TOKEN='fourth-marker'\n")
		output += f.run("cut -d\\' -f2 api/.env; mv api node_modules; mv secrets open; chmod 100 api").output
		output += f.run("chmod 700 api; cat api/.env node_modules/.env open/key").output
		f.asUser("chmod -R u+rwx .")
		if strings.Contains(output, "marker") {
			t.Errorf("a secret is in:\n%s", output)
		}
		wantContains(t, output, "not secret", "development\n")
	})
}

func TestTheEnvFilesOfTheRepositoryAroundTheWorkspaceAreHidden(t *testing.T) {
	for name, workspace := range map[string]string{"subfolder": "ws/apps/web", "worktree": "linked"} {
		t.Run(name, func(t *testing.T) {
			underEach(t, func(_ *testing.T, f *fixture) {
				f.write("ws/apps/web/file", "")
				f.asUser(makeRepository + "git worktree add -q ../linked; echo .env >>.git/info/exclude")
				f.write("ws/.env", "TOKEN=marker\n")
				f.options.Workspace = f.path(workspace)
				f.eachFails(f.run, "cat $ROOT/ws/.env")
				f.eachFails(f.runReadOnly, "cat $ROOT/ws/.env")
				f.succeeds("cat $ROOT/ws/file >new; git add -A; git commit -qm second")
			})
		})
	}
}

func TestADeniedFileInTheWorkspaceDoesNotStopOtherWork(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.write("ws/private.txt", "inside-marker\n")
		f.options.Denied = []string{f.path("ws/private.txt"), f.path("outside")}
		f.succeeds("echo >new")
		f.eachFails(f.run, "cat ../outside/file")
		if output := f.run("cat private.txt").output; strings.Contains(output, "marker") {
			t.Errorf("the secret is in %q", output)
		}
	})
}

func TestTheWorkspaceCanBeTheHomeFolder(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.options.Workspace = f.path("home")
		f.options.Hidden = append(f.options.Hidden, f.path("home/.local/share/agent"))
		f.write("home/.local/share/agent/key", "marker")
		f.write("home/.ssh/id", "marker")
		f.write("home/project/file", "")
		f.succeeds("echo a >project/new; echo b >>project/file")
		f.eachFails(f.run, "cat .ssh/id", "cat .local/share/agent/key", "echo >.ssh/authorized_keys", "echo >.local/share/agent/key",
			"mv .local moved", "mv .ssh moved", "rm -r .local/share/agent")
		f.run("mkdir .aws && echo planted >.aws/config")
		f.wantMissing("home/.aws")
		if r := f.run("echo >new"); f.method.Mechanism == Landlock {
			wantContains(t, r.Explain(r.output), "Work in a subfolder")
		} else {
			f.wantFile("home/new", "\n")
		}
	})
}

func TestTheWorkspaceCanLieInTheAgentsFolder(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.options.Workspace = f.path("data/worktrees/one")
		f.write("data/worktrees/one/file", "here")
		f.succeeds("cat file; echo >new")
		wantContains(t, f.runReadOnly("cat file").output, "here")
		f.eachFails(f.run, "cat ../../keys/provider", "echo >../new")
	})
}

func TestCachesAreWritableBeforeTheyExist(t *testing.T) {
	underEach(t, func(_ *testing.T, f *fixture) {
		for _, program := range []string{"go", "cargo", "npm", "bun", "deno", "poetry", "ccache"} {
			f.write("bin/"+program, "")
		}
		f.write("home/.config/go/env", "GOMODCACHE="+f.path("modules")+"\n")
		f.write("home/.cargo/bin/tool", "")
		f.options.Environ = append(f.options.Environ, "PATH=/usr/bin:/bin:"+f.path("bin"), "npm_config_cache="+f.path("npm"))
		f.succeeds("for dir in ~/.cache/go-build ../modules ~/go/pkg/sumdb ../npm ~/.cargo/registry; do echo >$dir/new; done; echo >~/.cargo/.package-cache")
		f.succeeds("for dir in ~/.bun/install/cache ~/.cache/{deno,node/corepack,pypoetry,ccache}; do echo >$dir/new; done")
		f.eachFails(f.run, "mkdir ~/.bun/bin", "echo >~/.cargo/bin/tool", "echo >~/.cargo/config.toml", "mkdir ~/go/bin", "echo >~/.cache/new")
	})
}

func TestALinkInTheWorkspaceGrantsNothing(t *testing.T) {
	underEach(t, func(_ *testing.T, f *fixture) {
		f.asUser("ln -s ../outside cache; ln -s ../outside added; git init -q ../other; echo gitdir: ../other/.git >.git")
		f.options.Environ = append(f.options.Environ, "GOCACHE="+f.path("ws/cache"))
		f.options.Writable = []string{f.path("ws/added")}
		f.eachFails(f.run, "echo >../outside/new", "echo >../other/.git/new")
	})
}

func TestNpmKeepsItsRegistryButNotItsToken(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.write("home/.npmrc", "registry=https://npm.example.com/\n//npm.example.com/:_authToken=marker\n")
		f.write("home/.m2/settings.xml", "<password>marker</password>")
		f.write("home/.config/pip/pip.conf", "index-url = https://pypi.example.com/simple\n")
		output := f.run("cat ~/.npmrc $NPM_CONFIG_USERCONFIG ~/.m2/settings.xml ~/.config/pip/pip.conf").output
		wantContains(t, output, "registry=https://npm.example.com/", "pypi.example.com")
		if strings.Contains(output, "marker") {
			t.Errorf("a secret is in:\n%s", output)
		}
	})
}

func TestAFailureIsExplainedOnlyIfTheSandboxCausedIt(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.write("home/.ssh/id", "marker")
		for script, want := range map[string]string{
			"echo >../outside/new":     "write only to the workspace",
			"mkdir ~/.tool":            "write only to the workspace",
			"cat ~/.ssh/id":            "hides " + f.path("home/.ssh"),
			"./file":                   "",
			"cat missing; exit 1":      "",
			"chmod 0 file; cat ./file": "",
		} {
			r := f.run(script)
			if got := r.Explain(r.output); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s printed %q, which was explained as %q, want %q", script, r.output, got, want)
			}
		}
		f.write("ws/api/.env", "TOKEN=marker")
		r := f.runReadOnly("cd api; cat .env")
		wantContains(t, r.Explain(r.output), "hides "+f.path("ws/api/.env"))
		r = f.runReadOnly("touch new")
		wantContains(t, r.Explain(r.output), "read-only")
	})
}

func TestSourceCodeInASuccessfulOutputIsNotTakenForAnError(t *testing.T) {
	dir := resolve(t.TempDir())
	report := Report{mechanism: Bubblewrap, layout: layout{dir + "/.env": hidden}, dir: dir, readOnly: true}
	if got := report.ExplainSuccess("a.go:3: case unix.EROFS: // nothing to do\na.go:9: // Reading .env may fail with EACCES\n"); got != "" {
		t.Errorf("it was explained as %q", got)
	}
	for _, line := range []string{
		"touch: cannot touch './a': Read-only file system\r\n", "Error: EROFS: read-only file system, open './a'\n",
		"OSError: [Errno 30] Read-only file system: './a'",
	} {
		wantContains(t, report.ExplainSuccess(line), "read-only")
	}
}

func TestAFailureToSignACommitIsExplained(t *testing.T) {
	for _, output := range []string{"error: gpg failed to sign the data\n", "error: Couldn't load public key /home/me/.ssh/id.pub: No such file or directory?\n"} {
		wantContains(t, Report{}.Explain(output), "signing keys")
	}
}

func TestADenialThatWouldHappenAnywayIsNotBlamedOnTheSandbox(t *testing.T) {
	report := Report{mechanism: Landlock, layout: layout{}, dir: t.TempDir()}
	if got := report.Explain("sh: /proc/sys/kernel/ostype: Permission denied\n"); got != "" { // Not even root may write this file.
		t.Errorf("it was explained as %q", got)
	}
}

func TestTheRootFolderIsRefusedAsAWorkspace(t *testing.T) {
	link := filepath.Join(t.TempDir(), "root")
	if err := os.Symlink("/", link); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"/", "/usr/..", link} {
		if CheckFolders(dir) == nil {
			t.Errorf("%s was accepted", dir)
		}
	}
	if err := CheckFolders(t.TempDir()); err != nil {
		t.Error(err)
	}
}

func TestARelativeWorkspaceIsRefused(t *testing.T) {
	if _, err := findPlaces(Options{Workspace: "."}); err == nil {
		t.Error("it was accepted")
	}
}

func TestASessionLeavesNothingBehind(t *testing.T) {
	underEach(t, func(t *testing.T, f *fixture) {
		f.succeeds("mkdir -p $TMPDIR/a/b; chmod 500 $TMPDIR/a")
		temp := f.session.TempDir()
		if err := f.session.Close(); err != nil || exists(temp) {
			t.Errorf("Close returned %v; the temporary folder exists: %t", err, exists(temp))
		}
		if entries, _ := os.ReadDir(f.path("ws")); len(entries) != 1 {
			t.Errorf("the workspace holds %v", entries)
		}
		if _, err := f.session.Start(t.Context(), Command{Args: []string{"true"}}); err == nil {
			t.Error("a command started after Close")
		}
	})
}
