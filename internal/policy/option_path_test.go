package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newTree makes a workspace called ws with these files, and links written as "name -> target".
func newTree(t *testing.T, entries ...string) string {
	t.Helper()
	workspace := filepath.Join(t.TempDir(), "ws")
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		name = filepath.Join(workspace, name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte("ref: refs/heads/main"), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return workspace
}

func wantEffectIn(t *testing.T, workspace string, want Effect, commands ...string) {
	t.Helper()
	p := newPolicy(t, wildcardsFor("ls", "git diff", "git grep", "sort", "wc", "du", "find", "pytest", "npm run"), nil)
	for _, command := range commands {
		if got := p.Judge(Access{Tool: "shell", Subject: command, Workspace: workspace}).Effect; got != want {
			t.Errorf("%q: got %s, want %s", command, effects[got], effects[want])
		}
	}
}

func TestAStarKeepsGitDiffToTheRepository(t *testing.T) {
	ws := newTree(t, ".git/HEAD", ".env", "sub/a", "pkg/a", "../alias -> ws/pkg")
	wantEffectIn(t, ws, Allow, "git diff sub .", "git diff sub/../pkg "+ws, "git diff main..HEAD -- sub")
	wantEffectIn(t, ws, Ask, "git diff sub ../ws", "git diff -- ../ws/ sub", "git diff sub ../w?", "git diff {sub,../ws}",
		"git diff sub "+ws+"/../alias")

	ws = newTree(t, ".git/stray", ".env", "sub/a", "b")
	wantEffectIn(t, ws, Allow, "git diff", "git diff sub/a b")
	wantEffectIn(t, ws, Ask, "git diff sub .", "git diff sub "+ws, "git diff -- su? b")
}

func TestAStarLeavesOutOptionsThatPrintOtherFiles(t *testing.T) {
	ws := newTree(t, "a.go")
	wantEffectIn(t, ws, Allow, "git grep --untracked X", "wc -l *.go", "du -sh *", "sort -f a.go")
	wantEffectIn(t, ws, Ask, "git grep --untracked --no-exclude-standard X", "git grep --untracked --no-exc X",
		"sort --files0-from=../home/s", "wc --files0-from ../home/s", "du --files0=.env", "find -files0-from .env")
	wantEffectIn(t, newTree(t, "--files0-from=.env"), Ask, "wc *")
}

func TestAStarAllowsGlobsThatStayInTheWorkspace(t *testing.T) {
	ws := newTree(t, ".env", ".gitignore", "src/a.go", "src/x/b.go", "pkg/a/tests/t", "links/d/out -> ../../..", "../other/x")
	wantEffectIn(t, ws, Allow, "ls -d */", "ls *", "ls */x", "ls pkg/*/tests", "ls src/**/*.go", "ls src/{a,b}.go", "ls {src,pkg}/*/{a,b}",
		"ls -d .git*", "ls "+ws+"/*/x")
	wantEffectIn(t, ws, Ask, "ls links/*/*/other", "ls links/*/out/*", "ls links/d/[!a]ut", "ls links/d/[[:alpha:]]ut/", "ls {..,a}/x", "ls .{.,a}",
		"ls */../..", "ls .*/other", "ls .[.]/other", "ls ../*/x", "ls .e*", "ls {.env,a}", "ls {~,a}", "ls {a,$x}", "ls {a,{..,b}}", "ls {links,a}/d/*",
		"ls "+strings.Repeat("{a,b}", 30), "ls "+strings.Repeat("*/../", 30))
}

func TestAStarAllowsEverydayOptions(t *testing.T) {
	ws := newTree(t, "a")
	wantEffectIn(t, ws, Allow, "pytest -p no:cacheprovider", "pytest -q -pno:warnings", "npm run dev -- -p 3000")
	wantEffectIn(t, ws, Ask, "pytest -p no:a -p b", "pytest -p no:$x", "pytest -p", "npm run dev --prefix a", "npm run dev -- -p ../a")
}
