package policy

import (
	"slices"
	"testing"
)

func TestTheTrimmingsOfACommandDoNotDefeatItsRule(t *testing.T) {
	p := newPolicy(t, []string{"shell(go test *)", "shell(git diff *)", "shell(make *)"}, []string{"shell(git diff --stat *)", "shell(make deploy *)"})
	wantEffect(t, p, Allow, shell, "go test ./... && echo OK", `go test; echo "exit: $?"`, "go test || true", "set -euo pipefail; go test | tail",
		"set -o pipefail && go test", "timeout 60 go test ./...", "CI=1 timeout 1.5m go test", "git --no-pager diff", "go test | awk '{print $1, $NF}'")
	wantEffect(t, p, Ask, shell, "echo OK", "true", "go test; echo $TOKEN", "go test; echo /*", "go test; echo ~", "go test; echo a > f", "go test; PATH=. true",
		"set; go test", "set -k; go test", "set -o posix; go test", "echo rm a | sh", "timeout 60 go test -exec x", "timeout 60 rm a", "timeout $T go test",
		"timeout 60", "timeout 60 CI=1 go test", "timeout 60 make $X", "git --no-pager diff --output=x", "git -p diff",
		`go test | awk '{print $1 > "f"}'`, `go test | awk '{system("x")}'`, "go test | awk -f x", "go test | awk '{print}' .env")
	wantEffect(t, p, Deny, shell, "git --no-pager diff --stat", "timeout 5 git --no-pager diff --stat", "timeout 5 make deploy")
}

func TestTheRuleForAnUnknownCommandLeavesOutItsFilters(t *testing.T) {
	dir := workspaceWith(t, "sub/a.go")
	p := newPolicy(t, nil, nil)
	for command, want := range map[string]string{
		"make test 2>&1 | tail -5":     "make test",
		"CI=1 timeout 9 make || true":  "make",
		"timeout 60 go test && echo a": "go test *",
		`rm "a*" | cat`:                `rm "a\*"`,
		// Without its folder or its input, each of these would be another command.
		"cd ./sub && rm a.go":    "cd ./sub && rm a.go",
		"echo 'print(1)' | node": "echo 'print(1)' | node",
		"echo a | { sh; }":       "echo a | { sh; }",
		"sh <<<a":                "sh <<<a",
		"(sh) <<<a":              "(sh) <<<a",
		"rm $(echo a) | cat":     "rm $(echo a) | cat",
	} {
		need := Access{Tool: shell, Subject: command, Workspace: dir}
		if got := p.Judge(need).Grants; !slices.Equal(got, []string{"shell(" + want + ")"}) || p.CheckGrants(got, need) != nil {
			t.Errorf("%q is granted by %q, want %q", command, got, want)
		}
	}
}

func TestTheWaysInWhichModelsRead(t *testing.T) {
	dir := workspaceWith(t, "sub/a.go", "a.go", ".env", "bare/HEAD")
	p := newPolicy(t, nil, nil)
	for want, commands := range map[bool][]string{
		true: {"find . -name '*.go' | xargs wc -l", "git ls-files -z | xargs -0 grep -n x | head", `find . -name '*.go' -exec grep -l x {} \;`,
			"find sub -exec wc -l {} + | sort -n", "git -C " + dir + " status", "git -C sub --no-pager log", "timeout 5 rg x",
			"sed -n '1,50p;100,120p' a.go", "sed -n 10,+20p a.go", "awk 'NR>=10 && NR<=20' a.go", "git log | awk '{print $1}'",
			`grep -rn "https://" .`, "grep -n // a.go", "rg -n /usr/bin", "grep -rn .env sub", "gofmt -l .", "gofmt -s -d a.go",
			"command -v go", "node -v", "git config user.name", "git remote get-url origin", "git reflog -5", "git stash show -p", "git tag --sort=-creatordate"},
		false: {"find . | xargs rm", "find .. | xargs cat", "echo /etc/passwd | xargs cat", "find . -printf /etc/passwd | xargs cat", "find . | sed s/a/b/ | xargs cat",
			"{ echo /etc/passwd; find .; } | xargs cat", "find . | xargs -a x cat", "find . | xargs cat /etc/passwd", "xargs cat", "find . | xargs", "find . | xargs sort",
			"find . | xargs cat <<<x", "find .. -exec cat {} +", `find . -exec cat /etc/passwd \;`, `find . -exec cat {} \; -delete`, `find . -exec cat {}/../x \;`,
			`find . -exec sh -c ls \;`, "find . -exec cat", "git -C .. status", "git -C out status", "git -C bare log", "git -C sub diff ../../x", "git -C sub commit", "git -C",
			"sed -n '1p;w x' a.go", `awk '{print > "x"}' a.go`, "awk NR==1 .env", "awk NR==1 -f a.go", "grep x /etc/passwd", "grep -e x /etc/passwd", "grep /etc/passwd -ie x",
			"grep .env --regexp=x", "grep -f .env a.go", "rg --files /etc", "rg --ignore-file /etc/passwd x", "gofmt -w .", "gofmt -l -w .", "gofmt -l ..",
			"command rm a.go", "git config user.name x", "git reflog expire", "git stash drop"},
	} {
		for _, command := range commands {
			if got := p.OnlyReads(Access{Tool: shell, Subject: command, Workspace: dir}); got != want {
				t.Errorf("OnlyReads(%q) = %t", command, got)
			}
		}
	}
}
