package tool

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agent/internal/e2e/need"
)

func TestGlob(t *testing.T) {
	b := newBench(t, map[string]string{"a.go": "", "b.md": "", "src/c.go": "", "src/deep/d.go": "", ".git/e.go": "", ".ci/run": ""})
	b.link("src/up", "..")
	b.gives("glob", object{"pattern": "**/*.go"}, "a.go\nsrc/c.go\nsrc/deep/d.go\n")
	b.gives("glob", object{"pattern": "./*.{go,md}"}, "a.go\nb.md\n")
	b.gives("glob", object{"pattern": "*/run"}, ".ci/run\n")
	b.gives("glob", object{"pattern": "*.go", "path": "src"}, "src/c.go\n")
	b.gives("glob", object{"pattern": "deep/", "path": "src"}, "src/deep/d.go\n")
	b.gives("glob", object{"pattern": b.path("src/*.go")}, "src/c.go\n")
	b.says(b.text("glob", object{"pattern": "d.go"}), "No files match", "**/")
	b.fails("glob", object{"pattern": "[a"}, "unclosed")
	b.fails("glob", object{"pattern": "none/*"}, "none: no such file")
	b.fails("glob", object{"pattern": "*", "path": "a.go"}, "is a file")
}

func TestGrepFindsAMatchBetweenTwoPiecesOfALine(t *testing.T) {
	b := newBench(t, map[string]string{"a": strings.Repeat("x", 2*grepBufferBytes-3) + "needle\nhay\nneedle\n"})
	b.gives("grep", object{"pattern": "needle"}, "a:1:…"+strings.Repeat("x", grepLineBytes/4)+"needle\na:3:needle\n")
}

func TestGrep(t *testing.T) {
	b := newBench(t, map[string]string{
		"a": "one\r\nTwo\r\n", "b/latin": "two caf\xE9", "binary": "two\x00", "utf16": "\xFF\xFEt\x00w\x00o\x00", ".git/x": "two",
		"long": strings.Repeat("x", 3<<19) + "needle" + strings.Repeat("y", 1<<20) + "\nneedle\n",
	})
	b.gives("grep", object{"pattern": "(?i)^two"}, "a:2:Two\nb/latin:1:two café\nutf16:1:two\n[Not UTF-8, so text beyond ASCII may be shown wrongly or missed: b/latin.]\n")
	b.gives("grep", object{"pattern": "e$", "path": "a"}, "a:1:one\n")
	b.says(b.text("grep", object{"pattern": "needle"}), "long:1:…xxx", "xneedley", "y…\nlong:2:needle\n")
	b.says(b.text("grep", object{"pattern": "absent"}), "No matches")
	b.fails("grep", object{"pattern": "f("}, "missing closing )")
	b.fails("grep", object{"pattern": "x", "path": "none"}, "none: no such file")
}

func TestSearchesAreOrderedAndBounded(t *testing.T) {
	b := newBench(t, nil)
	var want string
	for i := range globFiles + 1 {
		b.put(fmt.Sprintf("%04d", i), "x\n")
		if i < grepMatches {
			want += fmt.Sprintf("%04d:1:x\n", i)
		}
	}
	b.gives("grep", object{"pattern": "x"}, want+"[There are more than these 200 lines; narrow the pattern or the path.]")
	b.says(b.text("glob", object{"pattern": "*"}), "0999\n[There are more than these 1,000 files")
	b.put("wide", strings.Repeat(strings.Repeat("\x80", 399)+"z\n", 150))
	b.says(b.text("grep", object{"pattern": "z"}), "There are more")
}

func TestSearchesSkipWhatMayNotBeRead(t *testing.T) {
	b := newBench(t, map[string]string{
		"a": "key", ".env": "key", ".env.example": "key", "secrets/a": "key",
		"../outside/a": "key", "../outside/.env": "key", "../outside/b.pem": "key",
	})
	b.rules(nil, []string{"read(secrets/**)", "read(/**/*.pem)"})
	for name, target := range map[string]string{"to-a": "a", "to-env": ".env", "to-secret": "secrets/a", "to-file": "../outside/a", "to-dir": b.outside} {
		b.link(name, target)
	}
	const skipped = "[Symbolic links that were not followed: to-dir, to-file. To search one, give it as path.]\n"
	b.gives("grep", object{"pattern": "key"}, ".env.example:1:key\na:1:key\nto-a:1:key\n"+skipped)
	b.gives("glob", object{"pattern": "**"}, ".env.example\na\nto-a\n"+skipped)
	b.gives("grep", object{"pattern": "key", "path": b.outside}, b.outside+"/a:1:key\n")
	b.gives("grep", object{"pattern": "key", "path": ".env"}, ".env:1:key\n")
}

func TestAnIgnoredDirectoryIsSearchedWhenNamed(t *testing.T) {
	b := newBench(t, map[string]string{
		".gitignore": "deps/\n*.log\n", "deps/lib/a": "x", "src/a": "x", "src/a.log": "x", ".agent/out/.gitignore": "*", ".agent/out/a.png": "",
	})
	b.gives("grep", object{"pattern": "x"}, "src/a:1:x\n")
	b.gives("grep", object{"pattern": "x", "path": "src"}, "src/a:1:x\n")
	b.gives("grep", object{"pattern": "x", "path": "deps"}, "deps/lib/a:1:x\n")
	b.gives("glob", object{"pattern": ".agent/out/*.png"}, ".agent/out/a.png\n")
}

func TestIgnoresAgreeWithGit(t *testing.T) {
	need.Program(t, "git")
	b := newBench(t, map[string]string{
		".gitignore":      "\uFEFF# note\r\n*.log\r\n!keep.log\n/top\nbuild/\n!build/back\ngen/**\n!gen/keep\ndoc/**/*.tmp\n\\#a\n{x,y}\n[!k]z\nspace  \n!sub/deep\n",
		"sub/.gitignore":  "!a.log\n/local\n",
		"only/.gitignore": "*\n!*/\n!*.go\n",
	})
	b.text("shell", object{"command": "git init -q"})
	b.put(".git/info/exclude", "private\n")
	for name := range strings.FieldsSeq(`a.log keep.log top sub/top build/a build/back sub/build gen/a gen/keep gen/d/a doc/a.tmp
		doc/d/e/a.tmp a.tmp #a x {x,y} az kz space sub/a.log sub/b.log sub/local sub/deep/local sub/deep/b.log local
		only/a.go only/d/a.go only/d/a.txt private sub/private`) {
		b.put(name, "")
	}
	for _, dir := range []string{".", "sub", "only/d"} {
		want := strings.Fields(b.text("shell", object{"command": "git ls-files --others --exclude-standard " + dir}))
		got := strings.Fields(b.text("glob", object{"pattern": "**", "path": dir}))
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("in %s, glob finds\n%q, and git\n%q", dir, got, want)
		}
	}
}

func TestAGlobsAlternativesAreBounded(t *testing.T) {
	b := newBench(t, map[string]string{strings.Repeat("a", 40): ""})
	b.fails("glob", object{"pattern": strings.Repeat("{a,a}", 40) + "b"}, "too many alternatives")
}
