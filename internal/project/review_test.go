//go:build unix

package project

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReviewFindsTheChangesThatItsArgumentsName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	run := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", `commit() { git add -A; git -c user.name=a -c user.email=a@b commit -qm "$1"; }; `+script)
		cmd.Dir, cmd.Env = dir, environ
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	check := func(arguments string, has, lacks []string) {
		t.Helper()
		got := fmt.Sprintln(Review{
			Workspace: dir, Environ: environ, Arguments: arguments, MaxBytes: 2000, Withheld: func(path string) bool { return path == ".env" },
		}.Changes(t.Context()))
		for _, want := range has {
			if !strings.Contains(got, want) {
				t.Errorf("/review %s lacks %q:\n%s", arguments, want, got)
			}
		}
		for _, unwanted := range lacks {
			if strings.Contains(got, unwanted) {
				t.Errorf("/review %s has %q:\n%s", arguments, unwanted, got)
			}
		}
	}
	run(`git init -qb main; echo first > a; echo old > .env; git add -A`)
	check("", []string{"+first"}, nil)
	run(`commit one; git checkout -qb topic; echo second >> a; commit two; git checkout -q main; echo later > b; commit three`)
	check("topic", []string{"on topic since it left main", "+second"}, []string{"later"})

	run(`git checkout -q topic; echo third >> a; echo secret > .env; echo x > 'new file'; echo '* filter=f diff=f' > .git/info/attributes
		git config filter.f.clean 'touch ran'; git config diff.f.textconv 'touch ran'; git config diff.external 'touch ran'`)
	check("the error handling", []string{"uncommitted", "+third", "new file", "1 more that you may not read"}, []string{"+second", "secret"})
	check("--output=ran", []string{"uncommitted"}, nil)
	check("main, for speed", []string{"since main", "+second", "+third"}, []string{"later"})
	check("topic", []string{"since main", "+second"}, []string{"later"})
	check("HEAD", []string{"(two)", "+second"}, []string{"third", "new file"})
	check("HEAD~1", []string{"(one)", "+first"}, []string{"second"})
	check("topic..main", []string{"+later"}, []string{"second"})
	run(`seq 1 5000 >> a`)
	check("", []string{"The diff is cut here"}, []string{"4999"})
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("git has run a program that the repository names")
	}
}
