package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agent/internal/linediff"
)

func textFile(content string) Version { return Version{File, 0o644, []byte(content)} }

func TestAPatchReadsLikeGits(t *testing.T) {
	for _, c := range []struct {
		path          string
		before, after Version
		want          Patch
	}{
		{"a", Version{}, textFile("x\n"), Patch{Added: 1,
			Text: "diff --git a/a b/a\nnew file mode 100644\nindex 0000000..587be6b\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+x\n"}},
		{"a b", textFile("x\n"), textFile("x"), Patch{Added: 1, Removed: 1,
			Text: "diff --git a/a b b/a b\nindex 587be6b..c1b0730 100644\n--- a/a b\t\n+++ b/a b\t\n@@ -1 +1 @@\n-x\n+x\n\\ No newline at end of file\n"}},
		{"é\x1b\"", textFile(""), Version{}, Patch{
			Text: `diff --git "a/é\033\"" "b/é\033\""` + "\ndeleted file mode 100644\nindex e69de29..0000000\n"}},
		{"a", textFile("x"), Version{File, 0o755, []byte("x")}, Patch{Text: "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n"}},
		{"a", textFile("x"), Version{File, 0o600, []byte("x")}, Patch{}},
	} {
		if got := NewPatch(c.path, c.before, c.after); got != c.want {
			t.Errorf("got  %#v\nwant %#v", got, c.want)
		}
	}
	if got := NewPatch("a", textFile("x\n"), textFile("\x00\n")); !got.Binary || got.Added+got.Removed != 0 {
		t.Errorf("a binary file: %#v", got)
	}
}

// numbered returns 3,000 lines, each made from its number.
func numbered(line func(n int) string) string {
	var text strings.Builder
	for n := range 3000 {
		text.WriteString(line(n))
	}
	return text.String()
}

func TestLinesAreCountedExactlyInALargeChange(t *testing.T) {
	function := func(n int) string { return fmt.Sprintf("func f%d() {\n\treturn\n}\n", n) }
	every := func(step int, line func(int) string, change func(string) string) func(int) string {
		return func(n int) string {
			if n%step == 0 {
				return change(line(n))
			}
			return line(n)
		}
	}
	digit := func(n int) string { return fmt.Sprintln(n % 7) }
	for name, c := range map[string]struct {
		before, after  string
		added, removed int
	}{
		"new lines":      {numbered(function), numbered(every(3, function, func(s string) string { return strings.Replace(s, "\t", "  ", 1) })), 1000, 1000},
		"repeated lines": {numbered(function), numbered(every(3, function, func(s string) string { return s + "}\n" })), 1000, 0},
		"a moved block":  {numbered(function), numbered(func(n int) string { return function((n + 100) % 3000) }), 300, 300},
		"no unique line": {numbered(digit), numbered(every(10, digit, func(string) string { return "" })), 0, 300},
	} {
		got := NewPatch("a", textFile(c.before), textFile(c.after))
		if got.Added != c.added || got.Removed != c.removed {
			t.Errorf("%s: +%d -%d", name, got.Added, got.Removed)
		}
	}
}

func TestMerge(t *testing.T) {
	const conflict = "conflict"
	for _, c := range []struct{ name, base, changed, current, want string }{
		{"far apart", "1\n2\n3\n", "a\n2\n3\n", "1\n2\nb\n", "a\n2\nb\n"},
		{"neighbours", "1\n2\n", "a\n2\n", "1\nb\n", "a\nb\n"},
		{"added after a removed line", "1\n2\n", "1\n", "1\n2\nb\n", "1\nb\n"},
		{"added before a changed line", "1\n2\n", "1\na\n", "1\nb\n2\n", "1\nb\na\n"},
		{"the same change", "1\n2\n3\n", "a\n2\n3\n", "a\n2\nb\n", "a\n2\nb\n"},
		{"no final line end", "1\r\n2\r\n", "1", "1\r\n2\r\nb\r\n", "1\r\nb\r\n"},
		{"the same line", "1\n2\n", "a\n2\n", "b\n2\n", conflict},
		{"added in the same place", "1\n2\n", "1\na\n2\n", "1\nb\n2\n", conflict},
		{"added inside removed lines", "1\n2\n3\n", "3\n", "1\nb\n2\n3\n", conflict},
		{"binary", "\x00\n1\n2\n", "\x00\na\n2\n", "\x00\n1\nb\n", conflict},
		{"binary on one side", "\x00", "a", "\x00", "a"},
	} {
		for _, sides := range [][2]string{{c.changed, c.current}, {c.current, c.changed}} {
			merged, ok := Merge([]byte(c.base), []byte(sides[0]), []byte(sides[1]))
			if ok == (c.want == conflict) || ok && string(merged) != c.want {
				t.Errorf("%s: got %q, %v", c.name, merged, ok)
			}
		}
	}
}

func FuzzDiffLines(f *testing.F) {
	f.Add("abcabba", "cbabac")
	f.Add(strings.Repeat("abc", 100)+"xyz", "zyx"+strings.Repeat("cba", 90))
	f.Fuzz(func(t *testing.T, a, b string) {
		old, fresh := strings.Split(a, ""), strings.Split(b, "")
		var rebuilt []string
		at := 0
		for _, e := range linediff.Edits(old, fresh) {
			rebuilt, at = slices.Concat(rebuilt, old[at:e.Start], fresh[e.NewStart:e.NewEnd]), e.End
		}
		if got := strings.Join(append(rebuilt, old[at:]...), ""); got != b {
			t.Errorf("the edits lead to %q", got)
		}
	})
}
