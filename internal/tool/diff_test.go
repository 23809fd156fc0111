package tool

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

func TestADiffIsThatOfTheWholeFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	var serial int
	lines := func(most int) (text string) {
		for range random.IntN(most + 1) {
			serial++
			text += fmt.Sprintln(serial)
		}
		return text
	}
	for range 2000 {
		head, middle, tail := lines(6), lines(9), lines(6)+[]string{"", "end"}[random.IntN(2)]
		before, after := head+lines(2)+middle+lines(2)+tail, head+lines(2)+middle+lines(2)+tail
		if got, want := diff(resolvedPath{shown: "f"}, fileState{data: []byte(before)}, []byte(after)), udiff.Unified("/dev/null", "f", before, after); got != want {
			t.Fatalf("%q to %q gives\n%s\nand not\n%s", before, after, got, want)
		}
	}
}

func TestALargeChangeHasABoundedDiff(t *testing.T) {
	blank := strings.Repeat("\n", 1<<20)
	b := newBench(t, map[string]string{"long": strings.Repeat("é", 1<<20) + "\n", "tall": blank + "a\n" + blank})
	shown := b.prepared("write", object{"path": "long", "content": "new\n"}).Preview.Diff
	if len(shown) > maxDiffBytes+100 || !utf8.ValidString(shown) {
		t.Errorf("a diff of %d bytes is too long or not UTF-8", len(shown))
	}
	b.says(shown, "of this diff is not shown\n-…é", "\n+new\n")
	b.says(b.prepared("write", object{"path": "tall", "content": "new\n"}).Preview.Diff, "-(2097153 old lines, too many to show)\n+new\n")
	b.says(b.prepared("edit", object{"path": "tall", "old_string": "a", "new_string": "b"}).Preview.Diff, "@@ -1048574,7 +1048574,7 @@\n \n \n \n-a\n+b\n")
	b.fails("edit", object{"path": "tall", "old_string": "\n", "new_string": " ", "replace_all": true}, "over 250000 places")
	b.fails("edit", object{"path": "tall", "old_string": " a", "new_string": "b"}, "copy the text exactly")
}
