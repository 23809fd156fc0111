package diff

import (
	"strings"
	"testing"

	"agent/tui/styled"
)

func TestADiffOfManyFilesHasNamesAndLineNumbers(t *testing.T) {
	const diff = "--- a.sql\n+++ a.sql\n@@ -8,2 +8,2 @@\n same\n--- old\n+++ new, and too long for a row\n@@ -99 +99,2 @@\n \n+x\n" +
		"\\ No newline\n--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+\tb\n"
	const want = `
  a.sql
    8  same
    9 --- old
    9 +++ new, and too l
      ↪ong for a row
    ⋮
   99  
  100 +x
  \ No newline

  b (new)
    1 +    b`
	laidOut := func(diff string) (got string) {
		for _, block := range (Listing{Margin: styled.Gutter}).Blocks(diff) {
			for _, row := range block.Rows(24) {
				got += "\n" + row.String()
			}
		}
		return got
	}
	if got := laidOut(diff); got != want {
		t.Errorf("got:%s\nwant:%s", got, want)
	}
	long := "@@ -0,0 +1,3002 @@\n" + strings.Repeat("+a\n", 3000) + "+" + strings.Repeat("b", 9000) + "\n+c\n"
	if got := laidOut(long); strings.Count(got, "b") != 9000 || !strings.HasSuffix(got, "\n  3002 +c") {
		t.Errorf("a long diff ends in %q", got[len(got)-50:])
	}
}
