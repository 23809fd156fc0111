package markdown

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent/internal/property"
	"agent/tui/styled"
)

func joined(rows []styled.Line) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.TrimRight(row.String(), " "))
	}
	return strings.Join(lines, "\n")
}

func layOut(blocks []*styled.Block, width int) string {
	var rows []styled.Line
	for _, block := range blocks {
		rows = append(rows, block.Rows(width)...)
	}
	return joined(rows)
}

var samples = []struct{ source, want string }{
	{"# Title\ntext", "Title\n\ntext"},
	{"*a* **b** ~~c~~ `d_*e*` \\*f &amp; &#27;", "a b c d_*e* *f & ␛"},
	{"arr[i]=m[key] <b>[red]</b>", "arr[i]=m[key] <b>[red]</b>"},
	{"<div>\nraw\n</div>", "<div>\nraw\n</div>"},
	{"[a](http://b) <http://c>", "a (http://b) http://c"},
	{"![plot](a.png)", "image: plot (a.png)"},
	{`$a*b*c$ \(\{x\}\) $5 and $10`, `$a*b*c$ \(\{x\}\) $5 and $10`},
	{"\\[\na \\\\\n- *b*\n=\n\\]\n\nc", "\\[\na \\\\\n- *b*\n=\n\\]\n\nc"},
	{"[1]: http://a", "[1]: http://a"},
	{"- one that is long enough to wrap\n  - two\n- [x] three", "• one that is long enough to\n  wrap\n  • two\n• [x] three"},
	{"1. a\n\n1. b\n\n   ```\n   c\n\n   d\n   ```", "1. a\n\n2. b\n\n     c\n\n     d"},
	{"> a\n>\n> b", "▎ a\n▎\n▎ b"},
	{"```go\nif a {\n\n\tb()\n}\n\n# c\n```", "  if a {\n\n      b()\n  }\n\n  # c"},
	{"````\n```\n\na\n````", "  ```\n\n  a"},
	{"|name|ms|\n|-|-:|\n|漢字|5|\n|b|276|", "name   ms\n────  ───\n漢字    5\nb     276"},
	{"|a|b|\n|-|-|\n|c|a cell that is too long for one row|", "a  b\n─  " + strings.Repeat("─", 27) + "\nc  a cell that is too long for\n   one row"},
	{"|a|b|c|d|\n|-|-|-|-|\n|12345678|12345678|12345678|1|", "a: 12345678\nb: 12345678\nc: 12345678\nd: 1"},
	{"|a|b|\n|-|-|\n|c|d<br>e|\n|f|g|", "a  b\n─  ─\nc  d\n   e\n\nf  g"},
	{
		"|a|b|c|\n|-|-|-|\n|long_name.go|some more words here|1234|",
		"a             b           c\n────────────  ──────────  ────\nlong_name.go  some more   1234\n              words here",
	},
	{"```\n" + strings.Repeat("x", 30) + "\ny\n```", "  " + strings.Repeat("x", 28) + "\n↪ xx\n  y"},
}

func TestLayout(t *testing.T) {
	for _, sample := range samples {
		if got := layOut(new(Document).Blocks(sample.source), 30); got != sample.want {
			t.Errorf("%q:\n%s\nwant:\n%s", sample.source, got, sample.want)
		}
	}
}

func TestStreamingInAnyPiecesLooksLikeOneParse(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var source string
		for _, sample := range rapid.SliceOfN(rapid.SampledFrom(samples), 1, 6).Draw(t, "samples") {
			source += sample.source + "\n\n"
		}
		var streamed Document
		for n := 0; n < len(source); n += rapid.IntRange(1, 20).Draw(t, "step") {
			layOut(streamed.Blocks(source[:n]), 30)
		}
		if got, want := layOut(streamed.Blocks(source), 30), joined(render(source, 30)); got != want {
			t.Fatalf("got:\n%s\nwant:\n%s", got, want)
		}
	})
}

func TestADeltaReplacesOnlyTheLastBlock(t *testing.T) {
	var d Document
	source := strings.Repeat("A paragraph.\n\n", 50) + "More\nand"
	before := slices.Clone(d.Blocks(source))
	if after := d.Blocks(source + " more"); len(after) != 51 || !slices.Equal(before[:50], after[:50]) {
		t.Errorf("of %d blocks, some settled ones were made again", len(after))
	}
}

func TestHugeBlocksAreCutAndKeepTheirKind(t *testing.T) {
	const n = 10_000
	for row, source := range map[string]string{
		"  # code": "```\n" + strings.Repeat("# code\n", n),
		"• item":   strings.Repeat("- item\n", n),
		"c  d":     "|a|b|\n|-|-|\n" + strings.Repeat("|c|d|\n", n),
		"word":     strings.Repeat("word ", n),
		"漢":        strings.Repeat("漢", n),
	} {
		blocks := new(Document).Blocks(source)
		if got := strings.Count(layOut(blocks, 40), row); got != n || len(blocks) < 2 {
			t.Errorf("%d blocks have %q %d times", len(blocks), row, got)
		}
	}
}

func TestLongCodeInAListLooksLikeOneParse(t *testing.T) {
	indented := func(margin string) string {
		return strings.Repeat(margin+"def f(*args, **kw):\n"+margin+"    return self.__x__ * 2\n", 500)
	}
	for name, source := range map[string]string{
		"under an item":   "1. Save this:\n   ```python\n" + indented("   ") + "   ```\n2. Then **run** it.\n\nThe end.\n",
		"as an item":      "- ~~~\n" + indented("  ") + "  ~~~\n- Then **run** it.\n",
		"with more after": "1. Save this:\n\n   ```\n" + indented("   ") + "   ```\n\n   And **more**.\n\n2. Next\n",
		"never closed":    "- Save this:\n  ```\n" + indented("  ") + "- Then **run** it.\n",
	} {
		blocks := new(Document).Blocks(source)
		if got, want := layOut(blocks, 60), joined(render(source, 60)); got != want || len(blocks) < 3 {
			t.Errorf("%s, %d blocks end:\n%s\nand not:\n%s", name, len(blocks), styled.Tail(got, 150), styled.Tail(want, 150))
		}
	}
}

func TestDeepNestingStaysWithinTheWidth(t *testing.T) {
	rows := render(strings.Repeat("> - ", 500)+"deep", 20)
	if len(rows) != 1 || rows[0].Width() > 20 || !strings.HasSuffix(joined(rows), "deep") {
		t.Errorf("got %q", joined(rows))
	}
}

func TestCodeIsHighlightedOnlyInAKnownLanguage(t *testing.T) {
	want := styled.New("return", styled.Magenta).Add(" ", styled.Plain).Add(`"a"`, styled.Green)
	if got := highlighted(`return "a"`, "go"); !reflect.DeepEqual(got[:3], want) {
		t.Errorf("got %#v", got)
	}
	if got := highlighted("return", "no-such-language"); !reflect.DeepEqual(got, styled.New("return", styled.Plain)) {
		t.Errorf("got %#v", got)
	}
}
