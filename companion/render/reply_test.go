package render

import (
	"strings"
	"testing"
)

func settledOf(source string) int {
	var r Reply
	r.Extend(source)
	return r.settled
}

func TestSettled(t *testing.T) {
	long := strings.Repeat("A paragraph.\n\n", maxMarkdownBytes/5)
	// The sign ¦ stands at the end of what is settled.
	for _, marked := range []string{
		"¦", "¦one", "¦one\ntwo\n", "one\n\n¦", "one\n\n¦tw", "# Title\n¦te", "Title\n===\n¦",
		"one\n\n¦```\na\n\nb\n\n", "¦````\n```\n\na\n\n", "```\na\n```\n¦two\n", "one\r\n\r\n¦two",
		"¦- a\n\n- b\n\n  more\n\n", "¦1. a\n\n2", "- a\n\n¦two\n", "¦- a\n  ```\n\n  b\n\n",
		"¦|a|\n|-|\n|1|\n", "one\n\n¦    code\n\n    more\n", long + "¦end",
	} {
		source := strings.Replace(marked, "¦", "", 1)
		if got, want := settledOf(source), strings.Index(marked, "¦"); got != want {
			t.Errorf("%.60q is settled up to %d, not %d", source, got, want)
		}
	}
}

func TestWhatIsSettledStaysSoAndRendersAlone(t *testing.T) {
	const reply = "# Plan\n\nFirst *this*,\nthen that.\n\n1. one\n\n   more\n2. two\n\n```go\nfunc a() {\n\n}\n```\n" +
		"So:\n$$\na\n- b\n$$\nand $c$.\n\n> quoted\nlazily\n\nBefore\n|a|b|\n|-|-|\n|1|2|\n\nTitle\n---\n***\nThe end.\n"
	before := 0
	for end := range len(reply) + 1 {
		settled := settledOf(reply[:end])
		if settled < before || Markdown(reply[:settled])+Markdown(reply[settled:]) != Markdown(reply) {
			t.Fatalf("%q is settled up to %d, after %d", reply[:end], settled, before)
		}
		before = settled
	}
	if rest := reply[before:]; rest != "The end.\n" {
		t.Errorf("%q is left", rest)
	}
}

func TestALongBlockStreamsInSmallFramesThatAddUpToTheWhole(t *testing.T) {
	const code = "  return a < b\n\n# 1\n``\n"
	for _, block := range []struct{ opening, piece, closing string }{
		{"```\n", code, "```\n"},
		{"  ~~~~\n", code, "  ~~~~\n"},
		{"", "- an *item* of the list\n  - and one within it\n", ""},
		{"\n", " 7. an item\n\n    ```\n    - code\n    ```\n", ""},
		{"| a | b |\r\n|---|--:|\r\n", "| a *cell* of a row | 2 |\r\nshort\r\n", "\n|c|\n|-|\n|3|\n"},
	} {
		source := "Before\n" + block.opening + strings.Repeat(block.piece, 400) + block.closing + "\nAfter\n"
		for _, step := range []int{37, 1500, len(source)} {
			var reply Reply
			page := ""
			for end := min(step, len(source)); ; end = min(end+step, len(source)) {
				settled, tail := reply.Extend(source[:end])
				if page += settled; len(tail) > 6*maxOpenBlock {
					t.Fatalf("a frame of %q has %d bytes", block.piece, len(tail))
				}
				if end == len(source) {
					page += tail
					break
				}
			}
			if joinParts(page) != Markdown(source) {
				t.Errorf("in steps of %d, %q adds up to:\n%.2000s", step, block.piece, page)
			}
		}
	}
}

func TestALongReplyKeepsItsFormatUpToALimit(t *testing.T) {
	const lines = 3 * maxMarkdownBytes / 8
	got := Markdown("# Title\n\n```\n" + strings.Repeat("a < *b*\n", lines) + "```\n\n**Done**\n")
	holds(t, got, ">Title</h", codeOpening+strings.Repeat("a &lt; *b*\n", lines)+codeClosing, "<strong>Done</strong>")

	got = Markdown(strings.Repeat("3. item\n", lines) + "\n|a|\n|-|\n" + strings.Repeat("|a row|\n", lines))
	holds(t, got, `<ol start="3">`+"\n"+strings.Repeat("<li>item</li>\n", lines)+"</ol>", strings.Repeat("<tr>\n<td>a row</td>\n</tr>\n", lines))

	got = Markdown(strings.Repeat("**<b>**\n\n", maxTotalBytes/8))
	holds(t, got, `<div class="plain">**&lt;b&gt;**`)
	lacks(t, got, "<strong>", "<b>")
}
