package transcript

import (
	"strings"
	"testing"
)

func TestSteadyHoldsBackALineOfMarksAlone(t *testing.T) {
	// The sign ¦ stands at the end of what is shown.
	for _, marked := range []string{
		"¦", "¦#", "- parent\n¦  -", "- parent\n  - c¦", "1. one\n\n¦2", "```\ncode\n¦``", "|a|\n¦|-", "Title\n---\n¦",
		"It is 42.¦", "one\r\n¦> ", "pi\n3." + strings.Repeat("14159", 10) + "¦", strings.Repeat("1", 50) + "¦",
	} {
		want, rest, _ := strings.Cut(marked, "¦")
		reply := want + rest
		if got := Steady(reply); got != want {
			t.Errorf("%q shows as %q", reply, got)
		}
		for end := range len(reply) {
			if !strings.HasPrefix(Steady(reply[:end+1]), Steady(reply[:end])) {
				t.Errorf("%q shrinks with its last byte", reply[:end+1])
			}
		}
	}
}
