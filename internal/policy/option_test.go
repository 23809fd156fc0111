package policy

import (
	"slices"
	"testing"
)

func wildcardsFor(commands ...string) (rules []string) {
	for _, command := range commands {
		rules = append(rules, "shell("+command+" *)")
	}
	return rules
}

func TestAWildcardLeavesOutRiskyArguments(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	p := newPolicy(t, wildcardsFor("git log", "git diff", "git show", "git --no-pager log", "git grep", "git fetch", "go test", "go build", "go vet",
		"timeout 9 go test", "cargo test", "cargo clippy", "npm test", "npm run lint", "yarn test", "dotnet build", "pytest", "ruff check",
		"mypy", "tsc", "ls", "find", "sort", "rg", "echo"), nil)
	wantEffect(t, p, Allow, "shell",
		"git log -3 --oneline --format='%h %s' -- a", "git log -SOops -GOpen", "git diff --text --no-ext-diff --output-indicator-new=+",
		"git diff HEAD~2..HEAD@{1} @{u} src/*.go", "git diff -- *.go", "git log --grep /usr", "git diff /home/u/work/a ~/work/b a/../c",
		"go test -count=1 -cover -run '/sub' ./...", "go build -o /dev/null .", "go test -run Test*", "cargo test --all-features -- --nocapture",
		"npm test -- --coverage --watch=false", "npm run lint -- --fix", "dotnet build -c Release", "pytest -xq -k 'a or b' --co tests/a.py::b",
		"ruff check --output-format=json", "mypy --strict", "tsc --noEmit -p .", "ls -lO *.go", "find / -name '*.go' -o -print",
		"sort -rn -k2 -to", "rg -o --pretty a /etc")
	wantEffect(t, p, Ask, "shell",
		"git log --output=a", "git log --output a", "git show --outp=a", `git log "--out"put=a`, "git log --grep -- --output=a",
		"git --no-pager log --output=a", "git diff --no-index a b", "git diff --no-ind a b", "git diff --ext-diff", "git show --textconv",
		"git diff -Oa", "git log -pO a", "git diff /etc/hosts a", "git diff -- ../a b", "git diff ~/a b", "git diff ~root/a b", "git diff .env a",
		"git diff .*/a b", "git diff */a b", "git log $x", `git log "$(echo --output=a)"`, "git log {--output=a,}", "git log *", "git log --outpu?=a",
		"git log --grep -- *", "echo a && git log --output=a", "git grep -Otouch a", "git fetch --upload-pack=x .",
		"go test -exec x", "go test --exec=x", "go build -toolexec=x", "go vet -vettool=x", "go build -o a", "go test -test.coverprofile=a",
		"go build -ldflags=-extld=x", "go test -C /tmp", "go test ../other/...", "timeout 9 go test -exec x",
		"cargo test --config a=b", "cargo test -Zx", "cargo test --manifest-path=/tmp/Cargo.toml", "cargo clippy --fix",
		"npm test --script-shell=x", "npm test -script-sh x", "npm test --node-options=-r", "yarn test --outputFile=a",
		"dotnet build /p:A=b", "dotnet build -o a", "dotnet build @more", "pytest --basetemp=a", "pytest -qp x", "pytest --junitxml a",
		"pytest --cov-report=xml:/tmp/a", "ruff check --fix", "mypy --python-exec x", "mypy --html-report a", "tsc --OUTFILE a", "ls /etc", "ls ~",
		`find . -exec x {} +`, "find . -delete", "find . -fprintf a b", "sort -o a", "sort -uoa", "sort --compress-prog=x", "rg --pre x a")
}

func TestARuleAllowsTheRiskyArgumentThatItSpellsOut(t *testing.T) {
	p := newPolicy(t, []string{"shell(go build -o *)", "shell(find * -exec wc *)", "shell(ls /tmp/*)", "shell(go test $PKG *)", "shell(git *)"}, nil)
	wantEffect(t, p, Allow, "shell", "go build -o bin/a .", "find . -exec wc {} +", "ls /tmp/a", "go test $PKG -v", "git log --output=a")
	wantEffect(t, p, Ask, "shell", "go build -o a -toolexec x", "find . -delete -exec wc {} +", "ls /tmp/a /etc", "ls /tmp/../etc", "go test $PKG $x")
}

func TestACommandWithARiskyArgumentIsGrantedAsItIs(t *testing.T) {
	for _, command := range []string{"git log --output=a", "go test -exec x", "ls /etc"} {
		grants := newPolicy(t, nil, nil).Judge(Access{Tool: "shell", Subject: command}).Grants
		if !slices.Equal(grants, []string{"shell(" + command + ")"}) {
			t.Errorf("%q is granted by %q", command, grants)
		}
		wantEffect(t, newPolicy(t, grants, nil), Allow, "shell", command)
	}
}

func TestABuiltinMayNotEvaluateItsArguments(t *testing.T) {
	p := newPolicy(t, wildcardsFor("test", "[", "printf", "read", "declare", "typeset", "local", "readonly", "export", "unset", "let", "wait",
		"mapfile", "readarray", "getopts", "compgen", "jobs", "hash", "command", "builtin", "echo"), nil)
	wantEffect(t, p, Allow, "shell",
		"test -f a", "test -v HOME", `[ "$a" = "$b" ]`, `[ -f "$f" -a $? -eq 0 ]`, `printf '%s\n' $x -v 'a[0]'`, "printf -v line %s a", `printf -- '-%d%%n' 1`,
		"read -r a b", "export A=b C", `export A="$HOME/b"`, "declare -p", "declare -x a=1", "unset GOFLAGS", "wait", "wait $!", "mapfile -t lines",
		"command -v test", "jobs -l")
	const payload = ` 'a[$(touch M)]'`
	wantEffect(t, p, Ask, "shell",
		"test -v"+payload, "[ ! -v"+payload+" ]", "test a -a '-v'"+payload, `test -v "$_"`, `test "$a" "$b"`, "test $x", `test "$@"`, "test {-v,a}", "test *",
		"command test -v"+payload, "builtin printf -v"+payload+" x", "printf -v'a[$(touch M)]' x", `printf "$x" a`, "printf -v PATH .", "printf %n PATH",
		"printf -v a -v"+payload+" x", "read"+payload, "read -r PATH", "read RANDOM", `read "$x"`, "unset"+payload, "unset a[x]", "wait -n -p"+payload,
		"mapfile -C x -c 1", "readarray -tC x", "getopts a RANDOM", "declare 'a[$(touch M)]=1'", "declare -i n=x", "typeset -n r=x", "local -a 'a=($(touch M))'",
		"declare DIRSTACK='($(touch M))'", `declare a="$x"`, `export "$x"`, "export RANDOM=x", "readonly OPTIND+=x", `\declare -i n=x`,
		"let x", "builtin let x", "compgen -W '$(touch M)'", "jobs -x touch M", "hash -p ./x echo", "[[ -v"+payload+" ]]")
	wantEffect(t, newPolicy(t, []string{"shell"}, []string{"shell(touch *)"}), Deny, "shell", "test -v"+payload)
}
