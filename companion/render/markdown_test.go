package render

import (
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/chroma/v3/lexers"
	"pgregory.net/rapid"

	"agent/internal/property"
)

func holds(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q is in:\n%.3000s", text, got)
		}
	}
}

func TestMarkdown(t *testing.T) {
	const elsewhere = `" target="_blank" rel="noopener noreferrer">`
	for source, want := range map[string]string{
		"<b onclick=x>a</b>":                        "<p>&lt;b onclick=x&gt;a&lt;/b&gt;</p>",
		"![plot](https://a.test/p.png)":             `<a href="https://a.test/p.png` + elsewhere + "plot</a>",
		"![](https://a.test/p.png)":                 elsewhere + "https://a.test/p.png</a>",
		"[![b](https://a.test/b)](https://a.test/)": elsewhere + `<span title="https://a.test/b">b</span></a>`,
		"[a](JavaScript&#58;go)":                    `<p><span title="JavaScript:go">a</span></p>`,
		"<javascript:go>":                           `<p><span title="javascript:go">javascript:go</span></p>`,
		"[main.go](cmd/main.go)":                    `<p>main.go (<code>cmd/main.go</code>)</p>`,
		"[here](a.go:12)":                           `<p>here (<code>a.go:12</code>)</p>`,
		"[`a.go`](a.go)":                            `<p><span title="a.go"><code>a.go</code></span></p>`,
		"write to me@a.test":                        `<a href="mailto:me@a.test`,
		"a\x1b[1m\u202eb &#x202e; &#27;":            "a␛[1m&lt;U+202E&gt;b &lt;U+202E&gt; ␛",
		"```go\nreturn \"<\"\n```":                  `<span class="hl-keyword">return</span> <span class="hl-string">&#34;&lt;&#34;</span>`,
		"```nonesuch\n<b>":                          "<pre tabindex=\"0\"><code>&lt;b&gt;\n</code></pre>",
		"    <b>\n":                                 "<pre tabindex=\"0\"><code>&lt;b&gt;\n</code></pre>",
		"|a|\n|-:|\n|1|":                            `<td align="right">1</td>`,
		"- [x] done":                                `checked aria-label="Done"> done`,
	} {
		holds(t, Markdown(source), want)
	}
}

// scraps are pieces of markdown that combine into trouble.
var scraps = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "a", "`", "``", "```", "```go\n", "~~~", "*", "**", "_", "\\",
		"- ", "1. ", "999999999. ", "> ", "# ", "---", "===", "|", "|-|-|\n", "[", "]", "!", "(", ")", "[x] ", "[r]", "[r]: http://a.test/r\n",
		"![i](http://a.test/i)", "[l](http://a.test/l)", "[j](javascript:go)", "http://a.test/", "&#104;ttp://a.test/",
		"<img src=http://a.test/x>", "<script>", "<!--", "&lt;", "&#10;", "\"", "\u202e",
		"$", "$$", "$$\n", `\(`, `\)`, `\[`, `\]`, "^", "```math\n", "![i](i.png)",
	}), 0, 24).Draw(t, "scraps"), "")
})

func TestNoMarkdownYieldsActiveMarkup(t *testing.T) {
	property.Check(t, func(t *rapid.T) { requireInert(t, Markdown(scraps.Draw(t, "source"))) })
}

func TestCostlyMarkdownTakesBoundedTime(t *testing.T) {
	fill := func(unit string) string { return strings.Repeat(unit, (maxMarkdownBytes-100)/len(unit)) }
	sources := []string{
		strings.Repeat("<b>", 1<<20),
		"```c\n" + fill("/*\"(\n"),
		strings.Repeat("|a", 8000) + "\n" + strings.Repeat("|-", 8000) + "\n" + strings.Repeat("a\n", 8000),
		"[r]: http://a.test/" + strings.Repeat("a", 30000) + "\n\n" + strings.Repeat("[r]", 10000),
		strings.Repeat(">", 30000) + strings.Repeat("a\n", 15000),
	}
	for _, unit := range []string{">", "- ", "1. ", "[", "![", "[a](", "[a](<", "*a ", "*a_ ", "a*", "`a``", "a@", "www.", "<", "~~a ", "\x01", "[a]: b\n", "$a ", "$a$ ", "\\(a\n", "$$\n", "a$$\n$$\n"} {
		sources = append(sources, fill(unit)+"a")
	}
	for _, source := range sources {
		began := time.Now()
		settled, tail := new(Reply).Extend(source)
		size := max(len(Markdown(source)), len(settled)+len(tail)) + len(sanitizeMarkdown(source))
		if took := time.Since(began); took > 30*time.Second || size > 100*len(source) {
			t.Errorf("%.20q… takes %v and yields %d bytes", source, took, size)
		}
	}
}

func TestEveryLexerEndsOnUnfinishedCode(t *testing.T) {
	for _, language := range lexers.Names(true) {
		for _, code := range []string{`"`, "{", "a = /* ( [ <x y='> $( `\n\\ @ # ; } 1.", "```jungle\n\"{\n```"} {
			if got := inertTag.ReplaceAllString(Markdown("~~~"+language+"\n"+code), ""); got != escape(code)+"\n\n" {
				t.Errorf("as %s, %q is shown as %q", language, code, got)
			}
		}
	}
}
