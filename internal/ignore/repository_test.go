package ignore

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// newHome gives git and this package an empty home folder.
func newHome(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestTrackedFilesAreFoundInEveryKindOfIndex(t *testing.T) {
	newHome(t)
	long := "dir/" + strings.Repeat("n", 200)
	for name, kind := range map[string]struct{ format, then string }{
		"version 2": {"sha1", "update-index --index-version 2"},
		"version 3": {"sha1", "update-index --skip-worktree a.log"},
		"version 4": {"sha1", "update-index --index-version 4"},
		"split":     {"sha1", "update-index --split-index"},
		"sha256":    {"sha256", "status"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			git(t, root, "init", "--object-format="+kind.format)
			for _, file := range []string{"a.log", "dir.txt", long, "dir/sub/b", "z"} {
				write(t, root, file, "x")
			}
			git(t, root, "add", ".")
			git(t, root, strings.Fields(kind.then)...)
			repository := OpenRepository(root)
			for path, want := range map[string]bool{
				"a.log": true, long: true, "dir": true, "dir/sub": true, "dir/sub/b": true, "z": true, "a": false, "di": false, "dir/b": false, "zz": false,
			} {
				if got := repository.Tracks(filepath.Join(root, path)); got != want {
					t.Errorf("Tracks(%s) = %v", path, got)
				}
			}
		})
	}
}

func TestALinkedWorktreeHasTheCommonAndTheGlobalRules(t *testing.T) {
	home := newHome(t)
	main, linked := t.TempDir(), filepath.Join(t.TempDir(), "linked")
	git(t, main, "init")
	write(t, main, "tracked", "x")
	git(t, main, "add", ".")
	git(t, main, "commit", "-m", "first")
	git(t, main, "worktree", "add", linked)
	write(t, main, ".git/info/exclude", "/excluded\n")
	write(t, home, ".config/git/ignore", "default\n")
	write(t, home, "my ignores", "named\n")

	expect := func(want map[string]bool) {
		t.Helper()
		for name, ignored := range want {
			if got := OpenRepository(linked).Rules.Match(filepath.Join(linked, name), false); got != ignored {
				t.Errorf("Match(%s) = %v", name, got)
			}
		}
	}
	expect(map[string]bool{"excluded": true, "default": true, "named": false})
	write(t, home, ".gitconfig", "[core]\n\texcludesFile = \"~/my ignores\" # mine\n[other]\n\texcludesfile = no\n")
	expect(map[string]bool{"excluded": true, "default": false, "named": true})
	if !OpenRepository(linked).Tracks(filepath.Join(linked, "tracked")) {
		t.Error("the worktree's own index was not read")
	}
}

func TestAFolderInheritsRulesUnlessItIsIgnoredAsAWhole(t *testing.T) {
	newHome(t)
	root := t.TempDir()
	git(t, root, "init")
	write(t, root, ".gitignore", "*.log\nscratch/\n**/cache\n")
	write(t, root, "a/.gitignore", "/b/local\n")

	dir := filepath.Join(root, "a", "b")
	_, rules := Enclosing(dir)
	for name, want := range map[string]bool{"x.log": true, "local": true, "cache": true, "x.go": false} {
		if got := rules.Match(filepath.Join(dir, name), false); got != want {
			t.Errorf("Match(%s) = %v", name, got)
		}
	}
	if !rules[:3].Match(filepath.Join(root, "cache"), true) {
		t.Error("**/cache does not match at the root")
	}
	if repository, rules := Enclosing(filepath.Join(root, "scratch", "project")); repository != nil || rules != nil {
		t.Errorf("a folder inside an ignored one inherits %v", rules)
	}
}

func FuzzParseIndex(f *testing.F) {
	entry := strings.Repeat("\x00", 62)
	f.Add("DIRC\x00\x00\x00\x02\x00\x00\x00\x02" + entry + "a\x00" + entry)
	f.Add("DIRC\x00\x00\x00\x04\xff\xff\xff\xff" + entry + "\x00ab\x00" + entry + "\x01c\x00" + entry + "\x7f\x00")
	f.Fuzz(func(t *testing.T, index string) {
		for _, path := range parseIndex(index, 20) {
			if strings.Contains(path, "\x00") {
				t.Errorf("the path %q runs past its end", path)
			}
		}
	})
}
