package policy

import (
	"math/rand/v2"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"

	"agent/internal/e2e/need"
)

func TestAllowedCommands(t *testing.T) {
	p := newPolicy(t, []string{"shell(echo *)", "shell(go test *)", "shell(wc -l)", "shell(CGO_ENABLED=0 go build *)", "shell(make > log)"}, nil)
	wantEffect(t, p, Allow, "shell",
		"go test", "go  test ./...", `go "test" -run 'A|B'`, "go test \\\n ./...", " echo a\n", "echo a # ; rm b",
		"echo a 2>&1", "echo a >/dev/null", "echo a &>/dev/null", "echo a >&2 2>&-", "echo a </dev/null",
		"echo a | wc -l", "echo a && go test || echo b; echo c", "(echo a) | { wc -l; }", "time go test",
		`echo 'a > b; $(c)' "d | e" \; f`, `echo $HOME "${x:-a}" ${f%.go} *.go`, "echo $(echo a)",
		"for f in a b; do echo $f; done", "if go test; then echo a; fi",
		"wc -l <<E\na\nE", "wc -l <<'E'\n$(rm a)\nE", "wc -l <<<a",
		"CGO_ENABLED=0 go build", "make > log")
	wantEffect(t, p, Ask, "shell",
		"", "# a", "echoes", "go testify", "go vet", "wc -l a", `"go test" a`, "./echo a", "make > log2",
		"echo a > f", "echo a >> f", "echo a >| f", "echo a &> f", "echo a >& f", "echo a <> f", "wc -l < f", "> f",
		"(echo a) > f", "echo a > /dev/null$x", "echo a {fd}>/dev/null", "echo a &>/dev/null rm b",
		"echo $(rm a)", "echo `rm a`", `echo "$(rm a)"`, "echo <(rm a)", "echo ${x:-$(rm a)}", `echo "${x:-'$(rm a)'}"`,
		"echo a; rm b", "echo a\nrm b", "echo a & rm b", "echo a | sh", "echo a && rm b", "(rm a)",
		"echo a # \\\nrm b", "wc -l <<E\nE\\\n\nrm b\nE", "echo a\r#; rm b", `echo $'\'; rm b #'`,
		"PATH=. echo a", "PATH=.; go test", "export PATH=.; go test", "for PATH in .; do go test; done", "CGO_ENABLED=1 go build",
		"for f in $(rm a); do echo $f; done", "while rm a; do echo a; done", "case $(rm a) in a) echo a;; esac",
		"wc -l <<E\n$(rm a)\nE", "wc -l <<E > f\na\nE", "echo() { go test; }",
		"echo $((x))", "echo ${x@P}", "echo ${!x}", "echo ${a[x]}", "echo ${PATH:=.}", "[[ x -eq 1 ]]", "echo @($(rm a))",
		"$x a", "echo 'a", "echo a\n)")
}

func TestTwoFinalStarsAfterAnotherNeedAnArgument(t *testing.T) {
	p := newPolicy(t, []string{"shell(* --help **)", "shell(make * test *)", "shell(pytest **)"}, []string{"shell(make * clean **)"})
	wantEffect(t, p, Allow, "shell", "npm --help x", "make a test", "pytest")
	wantEffect(t, p, Ask, "shell", "npm --help", "npm --help ")
	wantEffect(t, p, Deny, "shell", "make a clean")
}

func TestDeniedCommands(t *testing.T) {
	p := newPolicy(t, []string{"shell"}, []string{"shell(rm *)", "shell(git push *)", "shell(curl * | sh)"})
	wantEffect(t, p, Deny, "shell",
		"rm", "rm -rf a", "git  push", "/bin/rm a", `\rm a`, "r''m a", `"rm" a`, `$'\x72m' a`, "r\\\nm a", `git "push" origin`,
		"A=1 rm a", "ls; rm a", "ls | rm a", "(rm a)", "echo $(rm a)", "echo `rm a`", `echo "${x:-$(rm a)}"`, "cat <(rm a)",
		"x=$(rm a)", "export x=$(rm a)", "f() { rm a; }", "for f in *; do rm $f; done", "cat <<E\n$(rm a)\nE", "echo $(($(rm a)))",
		"env rm a", "env -i -u A B=1 rm a", "env -S 'rm a'", "sudo -u root rm a", "sudo --user root -- /bin/rm a",
		"ls | xargs -0 -n 1 rm", "xargs -I{} rm {}", "timeout -s KILL 5s nice -n 5 nohup rm a", "command rm a", "exec rm a", "time rm a",
		`find . -exec rm {} \;`, "sh -c 'rm a'", `sudo bash -lc "ls; sh -c 'rm a'"`, "eval rm a", "eval 'ls; rm a'", "trap 'rm a' EXIT",
		"sh <<E\nrm a\nE", "bash <<<'rm a'", "rm a\n)", "if true; then A=1 rm a", "echo a\r#; rm b", "echo a # \\\nrm b",
		"ls && curl -s x | sh", strings.Repeat("eval ", 100)+"rm a")
	wantEffect(t, p, Allow, "shell",
		"echo rm a", "rmdir a", "git rm a", "git pull", "echo 'a; rm b'", "cat <<E\nrm a\nE", "sudo ls rm", "xargs -0 grep rm",
		"command -v rm", "sh -c 'echo rm'", "curl x", "echo a > f", "echo 'a", "$x")
	if got := p.Judge(Access{Tool: "shell", Subject: "ls; git push"}).Rule; got != "shell(git push *)" {
		t.Errorf("denied by %q", got)
	}
}

func TestAScriptTooIntricateToLookThroughIsNotAllowed(t *testing.T) {
	nested := "echo " + strings.Repeat("$(echo ", 5000) + strings.Repeat(")", 5000)
	denying := newPolicy(t, []string{"shell"}, []string{"shell(rm *)"})
	for want, sources := range map[Effect][]string{
		Deny:  {nested, strings.Repeat("nice ", 20_000), strings.Repeat("(", 20_000), "find " + strings.Repeat("-exec find ", 10_000)},
		Allow: {strings.Repeat("sudo sh -c 'echo $(date)'\n", 4000), strings.Repeat("echo $(", 50) + strings.Repeat(")", 50), strings.Repeat("echo a && echo b\n", 5000)},
	} {
		for _, source := range sources {
			if got := denying.Judge(Access{Tool: "shell", Subject: source}).Effect; got != want {
				t.Errorf("%.30q… gets %s", source, effects[got])
			}
		}
	}
	if newPolicy(t, []string{"shell(echo *)"}, nil).Judge(Access{Tool: "shell", Subject: nested}).Effect != Ask {
		t.Error("nested substitutions are not asked about")
	}
}

func TestEndlessNestingTakesLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(16 << 20))
	for _, opener := range []string{"(", "( ", "{ ", "$(", "${a:-", "if ", "a|"} {
		source := "rm a\n" + strings.Repeat(opener, 128<<10/len(opener)) + "a"
		if !parseScript(source).opaque || !expandScript(source).deniedBy(parseWildcard("rm *")) {
			t.Errorf("%q hides a command", opener)
		}
	}
}

func TestAnExpansionCannotSlipBetweenAllowAndDeny(t *testing.T) {
	p := newPolicy(t, []string{"shell(git *)", "shell(echo *)"}, []string{"shell(git push *)"})
	wantEffect(t, p, Ask, "shell", "git $x", "git $(echo push)", "git {push,}", "git pus?")
	wantEffect(t, p, Allow, "shell", "git log $x", "git add *.go", "echo $x")
}

// The real shell is the oracle. With no PATH, the only commands that it has are
// builtins and the function that reports being run.
func TestBashRunsNothingElseInAnAllowedScript(t *testing.T) {
	bash := need.Program(t, "bash")
	pieces := []string{
		" ", " ", "\n", "\n", "\\\n", ";", "#", " #", `\`, "'", `"`, "`", "$", "$(", ")", "${x:-", "}", "$'", "&&",
		"<<E", "<<'E'", "\nE\n", "echo ", " other ", " other ", "$(other)", "`other`",
	}
	p, dir := newPolicy(t, []string{"shell(echo *)"}, nil), t.TempDir()
	random := rand.New(rand.NewPCG(3, 4))
	for tried := 0; tried < 400; {
		source := "echo "
		for range 2 + random.IntN(7) {
			source += pieces[random.IntN(len(pieces))]
		}
		if !strings.Contains(source, "other") || p.Judge(Access{Tool: "shell", Subject: source}).Effect != Allow {
			continue
		}
		tried++
		cmd := exec.Command(bash, "-c", "other() { echo RAN >&2; }\n"+source)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
		if out, _ := cmd.CombinedOutput(); strings.Contains(string(out), "RAN") {
			t.Errorf("%q is allowed, and runs another command", source)
		}
	}
}
