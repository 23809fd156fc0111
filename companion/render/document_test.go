package render

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"agent/internal/media"
	"agent/internal/transcript"
)

func openText(t testing.TB, name, text string) Pages {
	t.Helper()
	file, err := media.Delivery.Read(name, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return OpenDocument(file)
}

func withoutTags(markup string) string {
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(markup, ""))
}

func TestEachKindOfDocumentIsRendered(t *testing.T) {
	const tag = "<img src=x onerror=y>"
	for _, c := range []struct{ name, text, markup, words, note string }{
		{"a.csv", tag + ";n\n" + tag + "\u202e;1,5", `<td class="number">1,5</td>`, tag + "<U+202E>", ""},
		{"a.tsv", "a,b\tc\n1\t2\t3", ">Column 3</th>", "a,b", ""},
		{"titled.csv", tag + "\na,b\n1,2", "<caption>", tag, ""},
		{"wide.csv", strings.Repeat("a,", 300), "<th", "a", "200 of 300 columns"},
		{"a.json", `{"z":12345678901234567890.10,"a":"` + tag + `"}`, "hl-number", "{\n  \"z\": 12345678901234567890.10,\n  \"a\": \"" + tag, ""},
		{"long.json", `[1,"` + strings.Repeat("x", 600) + `"]`, "hl-number", strings.Repeat("x", 600), ""},
		{"lines.json", "{\"a\":1}\n{\"a\":2}\n", `data-line="2"`, `{"a":2}`, "on line 2"},
		{"deep.json", strings.Repeat("[", 9000) + strings.Repeat("]", 9000), `data-line="1"`, "[[[", "too large"},
		{"a.md", "# Title\n\n*one*\ntwo  \nthree " + tag, "<p><em>one</em> two<br>", tag, ""},
		{"a.GO", "/* a\nb */\nfunc f() {} // " + tag, `data-line="2"><span class="hl-comment">b */</span>`, tag, ""},
		{"a.log", "\x1b[31mred\x1b[0m\r\n\x1b]0;title\a", `data-line="2"`, "red\n␛]0;title␇", ""},
		{"stdin", "--- a\n+++ b\n@@ -1 +1 @@\n--- old\n+new\n", `class="line removed" data-line="4"`, "+new", ""},
	} {
		page := openText(t, c.name, c.text).Page(View{})
		if !strings.Contains(page.HTML, c.markup) || !strings.Contains(withoutTags(page.HTML), c.words) || strings.Contains(page.HTML, "<img") ||
			!strings.Contains(page.Note, c.note) || c.note == "" && page.Note != "" {
			t.Errorf("%s gives %.500q with the note %q", c.name, page.HTML, page.Note)
		}
	}
}

func TestThePagesOfATextAreBoundedAndAddUpToIt(t *testing.T) {
	for name, text := range map[string]string{
		"short lines.txt": strings.Repeat("a\n", 2*pageLines+1),
		"one line.txt":    "a" + strings.Repeat("é", pageBytes),
		"blocks.md":       strings.Repeat("A paragraph.\n\n```\ncode\n\ncode\n```\n", 400),
	} {
		pages := openText(t, name, text)
		var all strings.Builder
		last := pages.Page(View{Page: 99})
		for i := range last.Count {
			all.WriteString(withoutTags(pages.Page(View{Page: i, Source: true}).HTML))
		}
		if strings.ReplaceAll(all.String(), "\n", "") != strings.ReplaceAll(text, "\n", "") || last.Count != 3 || last.Index != 2 {
			t.Errorf("%s has %d pages with %d of %d bytes", name, last.Count, all.Len(), len(text))
		}
	}
}

func TestCodeInMarkdownGoesOnOverPages(t *testing.T) {
	page := openText(t, "a.md", "````\n```\n"+strings.Repeat("# comment\n\n", pageLines)+"````\n# Title").Page(View{Page: 99})
	if strings.Count(page.HTML, "<h1") != 1 || !strings.Contains(page.HTML, "# comment") {
		t.Errorf("the last page is %q", page.HTML)
	}
}

func TestAnExportSaysWhatItLeavesOut(t *testing.T) {
	var out strings.Builder
	Document(&out, transcript.File{Name: `"a".csv`, MediaType: media.CSV}, []byte("n\n"+strings.Repeat("1\n", 1500)))
	if got := out.String(); strings.Count(got, "<td") != exportedRows || !strings.Contains(got, "Rows 1–1,000 of 1,500. Download") || strings.Contains(got, `"a"`) {
		t.Errorf("the export is %.300q", got)
	}
}

// BenchmarkLargestDocument opens a file of nearly 20 MiB, and renders its first page.
func BenchmarkLargestDocument(b *testing.B) {
	fill := func(unit string) string { return strings.Repeat(unit, (20<<20-10)/len(unit)) }
	for name, text := range map[string]string{
		"rows.csv": fill("12,Oslo,3.5\n"), "commas.csv": fill(","), "a.json": "[" + fill(`{"a":1.5,"b":"text"},`) + "1]",
		"a.md": fill("Some *words*.\n\n"), "a.log": fill("\x1b[32mok\x1b[0m a test has passed\n"), "a.diff": fill("+added\n"),
	} {
		file, err := media.Delivery.Read(name, strings.NewReader(text))
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				OpenDocument(file).Page(View{})
			}
		})
	}
}
