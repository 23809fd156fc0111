package tool

import (
	"fmt"
	"strings"
	"testing"
)

func TestGrepFiltersFilesAsRipgrepDoes(t *testing.T) {
	b := newBench(t, nil)
	for _, name := range []string{"a.go", "a.md", "my notes.txt", "src/b.go", "src/b_test.go", "src/deep/c.ts", "src/vendor/d.go"} {
		b.put(name, "x\n")
	}
	for _, c := range []struct{ glob, path, want string }{
		{"*.go", "", "a.go|src/b.go|src/b_test.go|src/vendor/d.go"},
		{"**/*.ts", "", "src/deep/c.ts"},
		{"*.{md,ts}", "", "a.md|src/deep/c.ts"},
		{"*.md, *.ts", "", "a.md|src/deep/c.ts"},
		{"my notes.txt", "", "my notes.txt"},
		{"/*.go", "", "a.go"},
		{"./src/*.go", "", "src/b.go|src/b_test.go"},
		{b.path("src/*.go"), "", "src/b.go|src/b_test.go"},
		{"src/*.go", "src", "src/b.go|src/b_test.go"},
		{"deep/*", "src", "src/deep/c.ts"},
		{"deep/", "", "src/deep/c.ts"},
		{"!*.go", "", "a.md|my notes.txt|src/deep/c.ts"},
		{"!src/**", "", "a.go|a.md|my notes.txt"},
		{"!vendor", "src", "src/b.go|src/b_test.go|src/deep/c.ts"},
		{"*.go !*_test.go !vendor/", "", "a.go|src/b.go"},
		{"*.md", "a.go", "a.go"},
	} {
		text := b.text("grep", object{"pattern": "x", "glob": c.glob, "path": c.path})
		if got := strings.ReplaceAll(strings.TrimSuffix(text, ":1:x\n"), ":1:x\n", "|"); got != c.want {
			t.Errorf("%q in %q searches %q, want %q", c.glob, c.path, got, c.want)
		}
	}
	b.says(b.text("grep", object{"pattern": "x", "glob": "*.rs"}), "No matches.", "No file fits the glob")
	b.fails("grep", object{"pattern": "x", "glob": "*.{go"}, "unclosed")
	b.fails("grep", object{"pattern": "x", "glob": strings.Repeat("{a,a}", 40)}, "too many alternatives")
}

func TestGrepShowsContext(t *testing.T) {
	b := newBench(t, map[string]string{"a": "1\n2\nhit\n4\nhit\n6\n7\nhit\n9\n10\n11\nhit", "b": "hit\r\n\r\nend\r\n"})
	b.gives("grep", object{"pattern": "hit", "context": 1},
		"a-2-2\na:3:hit\na-4-4\na:5:hit\na-6-6\na-7-7\na:8:hit\na-9-9\n--\na-11-11\na:12:hit\n--\nb:1:hit\nb-2-\n[Found 5 matches.]")
	b.gives("grep", object{"pattern": "end", "context": 1e9}, "b-1-hit\nb-2-\nb:3:end\n[Found 1 match.]")
	b.gives("grep", object{"pattern": "end", "context": 0}, "b:3:end\n")

	long := strings.Repeat("y", 3*grepBufferBytes)
	b.put("long", long+"\n"+long+"needle\n"+long)
	start := long[:grepLineBytes] + "…\n"
	b.says(b.text("grep", object{"pattern": "needle", "context": 1}), "long-1-"+start+"long:2:…yyy", "yneedle\nlong-3-"+start+"[Found 1 match.]")

	b.put("many", strings.Repeat(strings.Repeat(long[:300]+"\n", 30)+"pin\n", 300))
	b.says(b.text("grep", object{"pattern": "pin", "context": 50}), "many:31:pin", "There are more")
}

func TestGrepIgnoresCaseAndListsFiles(t *testing.T) {
	b := newBench(t, map[string]string{"a": "Été\nÉTÉ\n", "b": "été\n", "c": "hiver\n", ".env": "été"})
	b.gives("grep", object{"pattern": "x|été", "ignore_case": true}, "a:1:Été\na:2:ÉTÉ\nb:1:été\n")
	b.gives("grep", object{"pattern": "été", "ignore_case": true, "files_only": true, "context": 2}, "a\nb\n[Found 2 files. To see what the lines say, call grep without files_only.]")
	b.gives("grep", object{"pattern": "été", "glob": ".env,b", "files_only": true}, "b\n[Found 1 file. To see what the lines say, call grep without files_only.]")
	for i := range globFiles + 1 {
		b.put(fmt.Sprintf("many/%04d", i), "x\n")
	}
	b.says(b.text("grep", object{"pattern": "x", "files_only": true}), "many/0999\n[Found 1,000 files. There are more")
}
