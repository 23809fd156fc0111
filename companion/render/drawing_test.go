package render

import (
	"strings"
	"testing"
)

func TestWhatThePageDrawsOrOffersIsMarked(t *testing.T) {
	for source, want := range map[string]string{
		`a $x<"y$ b`:                        `<p>a $x&lt;&quot;y$ b</p>`,
		`a \(x<"y\) b`:                      `<span data-draw="inline" data-tex="x&lt;&#34;y">\(x&lt;&#34;y\)</span>`,
		"$$\na<b\n$$":                       "<pre tabindex=\"0\" data-draw=\"display\" data-tex=\"a&lt;b\"><code>$$\na&lt;b\n$$</code>",
		"$$\nunfinished":                    "<pre tabindex=\"0\"><code>$$\nunfinished</code>",
		"```math\nx\n```":                   `data-draw="display" data-tex="x"`,
		"> ```Mermaid\n> pie\n> ```":        `data-draw="diagram"`,
		"```mermaid\nunfinished\n":          `<pre tabindex="0"><code>`,
		"![A plot](out/my%20plot.png?v=2)":  `<span data-image="out/my plot.png">A plot`,
		"![](file:///work/a.png)":           `<span data-image="/work/a.png">`,
		`![a](<"b".png>)`:                   `<span data-image="&#34;b&#34;.png">`,
		"![a](https://example.com/a.png)":   `<p><a href="https://example.com/a.png"`,
		"![a](data:image/png;base64,AAAA=)": `<p><span title=`,
	} {
		if got := Markdown(source); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, which lacks %s", source, got, want)
		}
	}
}

func TestAStreamedDrawingArrivesWholeOrIsNotDrawn(t *testing.T) {
	for _, c := range []struct {
		opening, line, closing string
		lines, drawings        int
	}{
		{"```mermaid\n", "a --> b\n", "```\n", 300, 1},
		{"$$\n", "- a_1\n", "$$\n", 300, 1},
		{"```mermaid\n", strings.Repeat("a", 999) + "\n", "```\n", 40, 0},
	} {
		source := c.opening + strings.Repeat(c.line, c.lines) + c.closing + "\nDone.\n\n"
		var reply Reply
		shown, end := "", 0
		for line := range strings.Lines(source) {
			end += len(line)
			settled, _ := reply.Extend(source[:end])
			shown += settled
		}
		if got := strings.Count(shown, "data-draw"); got != c.drawings || joinParts(shown) != Markdown(source) {
			t.Errorf("%d lines after %q give %d drawings, and %.200s", c.lines, c.opening, got, shown)
		}
	}
}

func TestTheMarkdownExportKeepsFormulas(t *testing.T) {
	for source, want := range map[string]string{
		`So \(a_1 \cdot b < c\), for $5.`: `So $a_1 \cdot b < c$, for \$5.`,
		"\\[\n- x\n\\]":                   "```math\n- x\n```",
		`$a<b>c$`:                         `\$a&lt;b>c\$`,
	} {
		if got := sanitizeMarkdown(source); got != want {
			t.Errorf("%q is exported as %q, not %q", source, got, want)
		}
	}
}
