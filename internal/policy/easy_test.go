package policy

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// workspaceWith returns a new workspace that has the files, and a link "out" to the folder above it.
func workspaceWith(t *testing.T, files ...string) string {
	t.Helper()
	dir := filepath.Join(resolveLinks(t.TempDir()), "work")
	for _, name := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("..", filepath.Join(dir, "out")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantIn(t *testing.T, p *Policy, workspace string, want Effect, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if got := p.Judge(Access{Tool: shell, Subject: command, Workspace: workspace}).Effect; got != want {
			t.Errorf("%q: got %s, want %s", command, effects[got], effects[want])
		}
	}
}

func TestACdInsideTheWorkspaceNeedsNoRule(t *testing.T) {
	t.Setenv("CDPATH", "")
	dir := workspaceWith(t, "sub/deep/a.go", "my sub/a.go", "bare/HEAD", "bare/refs/x")
	if err := os.Symlink("../..", filepath.Join(dir, "sub", "escape")); err != nil {
		t.Fatal(err)
	}
	p := newPolicy(t, []string{"shell(go test *)", "shell(git log *)", "shell(ls *)"}, nil)
	wantIn(t, p, dir, Allow, "cd sub && go test ./...", `cd "my sub" && go test`, "cd "+dir+" && go test", "cd ./sub/deep; go test",
		"(cd sub && go test) && go test", "cd sub && go test && cd ../sub/deep && go test | tail", "cd sub && ls ..", "cd sub\ngo test", "cd sub && git log")
	wantIn(t, p, dir, Ask, "cd sub", "cd .. && go test", "cd /tmp && go test", "cd out && go test", "cd && go test", "cd - && go test", "cd ~ && go test",
		"cd $X && go test", "cd s* && go test", "cd sub && cd ../.. && go test", "cd sub && ls escape", "cd sub; ls escape", "cd sub; ls ..", "cd sub || ls ..",
		"(cd sub) && ls ..", "! cd sub && ls ..", "cd sub & ls ..", "cd sub && ls || ls ..", "cd out/.. && go test", "cd sub && rm a",
		"for i in 1 2; do cd sub; go test; done", "cd bare && git log", "cd bare/refs && git log", "CDPATH=/ cd tmp && go test")
	wantIn(t, p.WithFolders([]string{filepath.Dir(dir)}), dir, Allow, "cd .. && go test", "ls ..")
	t.Setenv("CDPATH", "/")
	wantIn(t, p, dir, Ask, "cd sub && go test")
	wantIn(t, p, dir, Allow, "cd ./sub && go test")
}

func TestAFilterNeedsNoRule(t *testing.T) {
	p := newPolicy(t, []string{"shell(go test *)", "shell(git commit *)"}, []string{"shell(rev *)"})
	wantEffect(t, p, Allow, shell, "go test ./... 2>&1 | tail -20", "go test |& tail -n 20", "go test | grep -v '^ok' | head -n5", "go test | grep -A 3 -E 'a|b' 2>/dev/null",
		"go test | sort -k2 -rn | uniq -c | wc -l", "go test | cut -d ' ' -f 2 | tr a-z A-Z", "go test -json | jq -r .Output", "go test | sed -n '1,5p'",
		"go test | sed 's/a/b/g'", "go test | rg -i fail", "go test | grep -e a -e b --color=never", "go test | cat",
		"git commit -m \"$(cat <<'EOF'\nDon't run $(this) or `that`\n\n# Body \"x\"\nEOF\n)\"")
	wantEffect(t, p, Ask, shell, "tail", "go test; tail -1", "go test | tail /etc/passwd", "go test | tail -f", "go test | grep a .env", "go test | grep -r a",
		"go test | grep -e a .env", "go test | grep .env -e a", "go test | grep -f .env", "go test | grep --file=.env", "go test | grep --regexp=a .env", "go test | grep -- -A .env",
		"go test | sort -o x", "go test | sort -ro x", "go test | uniq - x", "go test | tee x", "go test | sed 'w x'", "go test | sed 's/a/b/e'", "go test | sed 's/a/b/w x'",
		"go test | sed -i p", "go test | sed 1r/etc/passwd", "go test | jq env", "go test | rg a </dev/null", "go test | rg --pre x a", "go test | tail > x",
		"go test | grep $X", "go test | grep *", "go test | ./tail", "go test | PATH=. tail", "go test | sh", "rg a | go test", "rm a | tail",
		"git commit -m \"$(cat <<EOF\n$(rm a)\nEOF\n)\"", "git commit -m \"$(cat .env <<'EOF'\na\nEOF\n)\"", `git commit -m "$(cat .env)"`)
	wantEffect(t, p, Deny, shell, "go test | rev")
}

func TestAHarmlessVariableDoesNotDefeatARule(t *testing.T) {
	p := newPolicy(t, []string{"shell(go test *)", "shell(make)"}, []string{"shell(go test -race *)"})
	wantEffect(t, p, Allow, shell, "CGO_ENABLED=0 go test ./...", "GOOS=linux GOARCH=arm64 go test", "CI= make", "TZ=Europe/Paris LC_ALL='en_US.UTF-8' make", "GIT_PAGER=cat make")
	wantEffect(t, p, Ask, shell, "PATH=. go test", "LD_PRELOAD=x go test", "GOFLAGS=-exec=x go test", "CI=1 GOFLAGS=x go test", "CC=x go test", "X=1 make", "GIT_PAGER=x make",
		"CI=$(rm a) make", "CI=$X make", "LANG=../x make", "TZ=/etc/x make", "CI=1; make", "CI+=1 make", "CGO_ENABLED=0 go test -exec x")
	wantEffect(t, p, Deny, shell, "CGO_ENABLED=1 go test -race")
}

func TestAnApprovalOffersAPrefixForEachCommandThatLacksARule(t *testing.T) {
	dir := workspaceWith(t, "sub/a.go")
	p := newPolicy(t, []string{"shell(go vet *)"}, nil)
	for command, want := range map[string][]string{
		"cd ./sub && CGO_ENABLED=0 go test ./... 2>&1 | tail -20":   {"shell(go test *)"},
		"gofmt -w . && go vet ./... && go test && go test -race":    {"shell(gofmt *)", "shell(go test *)"},
		"git add -A && git commit -m \"$(cat <<'E'\nAdd it\nE\n)\"": {"shell(git add *)", "shell(git commit -m *)"},
		"go test && rm a":                   {"shell(go test && rm a)"},
		"gofmt -w ../x.go":                  {"shell(gofmt -w ../x.go)"},
		"git add --pathspec-from-file=/a/b": {"shell(git add --pathspec-from-file=/a/b)"},
	} {
		need := Access{Tool: shell, Subject: command, Workspace: dir}
		got := p.Judge(need).Grants
		if !slices.Equal(got, want) || p.CheckGrants(got, need) != nil {
			t.Errorf("%q is granted by %q, want %q: %v", command, got, want, p.CheckGrants(got, need))
		}
	}
	for _, rule := range []string{"shell(make lint *)", "shell(make", "shel(make *)"} {
		if p.CheckGrants([]string{rule}, Access{Tool: shell, Subject: "make test"}) == nil {
			t.Errorf("%s was taken for make test", rule)
		}
	}
}

func TestCommandsThatOnlyRead(t *testing.T) {
	dir := workspaceWith(t, "sub/a.go", "a.go", ".env", "private/k")
	p := newPolicy(t, nil, []string{"read(private/**)"})
	for want, commands := range map[bool][]string{
		true: {"ls", "ls -la sub", "git status --short", "git --no-pager log --oneline -5", "git diff HEAD~1 -- a.go", "rg -n 'func main' --glob '*.go'", "wc -l *.go",
			"cat a.go sub/a.go | head -20", "cd ./sub && grep -rn x . | sort", "find . -name '*.go'", "sed -n 1,20p a.go", "git branch -a", "git status; echo ---; git diff --stat",
			"LC_ALL=C sort a.go", "go version", "pwd && ls 2>/dev/null", "git show HEAD:a.go"},
		false: {"", "rm a.go", "go test", "cat .env", "cat .e*", "cat ../x", "cat out/x", "cat ~/.ssh/id", "ls /etc", "cat $X", "cat private/k", "git show HEAD:private/k", "git show HEAD:.env",
			"ls > x", "ls; rm a.go", "ls $(rm a.go)", "find . -delete", "find . -exec rm {} +", "sort -o a.go", "sed -i s/a/b/ a.go", "sed -n 1p -i a.go", "git branch x", "git branch -D x",
			"git -c core.pager=x log", "git log --output=x", "git stash", "git checkout .", "./ls", "PATH=. ls", "env", "cd .. && ls", "rg --pre x a", "ls | xargs rm"},
	} {
		for _, command := range commands {
			if got := p.OnlyReads(Access{Tool: shell, Subject: command, Workspace: dir}); got != want {
				t.Errorf("OnlyReads(%q) = %t", command, got)
			}
		}
	}
}
