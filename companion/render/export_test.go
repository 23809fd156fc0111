package render

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"agent/internal/media"
	"agent/internal/property"
	"agent/internal/transcript"
)

func exportOf(entries ...*transcript.Entry) Export {
	return Export{ID: "s1", Title: hostile, Entries: entries, Read: func(f transcript.File) ([]byte, error) { return []byte(f.ID), nil }}
}

// trusting renders markdown as a viewer does that lets everything through.
func trusting(source string) string {
	var out strings.Builder
	_ = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe())).Convert([]byte(source), &out)
	return out.String()
}

func markdownOf(x Export, folder string) (document string, saved []string) {
	var out strings.Builder
	_ = x.WriteMarkdown(&out, folder, func(name string, _ []byte) error {
		saved = append(saved, name)
		return nil
	})
	return out.String(), saved
}

func TestHostileTextStaysTextInBothExports(t *testing.T) {
	x := exportOf(append(hostileEntries(), &transcript.Entry{Kind: transcript.HeadingEntry, Text: "The end"})...)
	var page strings.Builder
	if err := x.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	lacks(t, page.String(), "<script", "<img", `href="javascript`, "<!--", "\x1b", "\u202e", "%!")
	holds(t, page.String(), `href="data:application/octet-stream;base64,`)

	document, _ := markdownOf(x, "files")
	shown := trusting(document)
	lacks(t, shown, "<script", "<img", `href="javascript`, "<!--", "\x1b", "\u202e", "<h2>Forged")
	holds(t, shown, "&lt;script&gt;go()&lt;/script&gt;", "<h2>The end</h2>")
}

func TestNoTextBreaksOutOfAMarkdownExport(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := scraps.Draw(t, "text")
		document, _ := markdownOf(exportOf(
			&transcript.Entry{Kind: transcript.UserEntry, Text: text},
			&transcript.Entry{Kind: transcript.AssistantEntry, Text: text, Reasoning: text},
			&transcript.Entry{Kind: transcript.ToolEntry, Card: transcript.Card{Tool: text, Subject: text, Output: text, Diff: text}},
			&transcript.Entry{Kind: transcript.ErrorEntry, Text: text},
			&transcript.Entry{Kind: transcript.HeadingEntry, Text: "The end"},
		), "files")
		shown := trusting(document)
		if requireInert(t, shown); strings.Count(shown, "<h2>") != 3 || !strings.HasSuffix(shown, "<h2>The end</h2>\n") {
			t.Fatalf("the headings are disturbed in:\n%s", document)
		}
	})
}

func TestRestatingKeepsOrdinaryMarkdown(t *testing.T) {
	const ordinary = "Use `Vec<T>`, **not** *this* ~~one~~ in snake_case!\nSee [the docs](https://a.test/?a=1&b=2).\n\n" +
		"3. one\n   - [x] nested\n4. two\n   ```go\n   a := `<b>`\n   ```\n\n> quoted\n\n| a | b |\n| --- | --: |\n| `x` | 2 |"
	if got := sanitizeMarkdown(ordinary); got != ordinary {
		t.Errorf("restated as:\n%s", got)
	}
	for source, want := range map[string]string{
		"[main.go](cmd/main.go)":     "main.go (cmd/main.go)",
		"# Title":                    "### Title",
		"![plot](https://a.test/p)":  "[plot](https://a.test/p)",
		"!![plot](https://a.test/p)": `\![plot](https://a.test/p)`,
		"<b>a</b> &amp; b":           "&lt;b>a&lt;/b> &amp; b",
		"~~~\n```\nopen":             "````\n```\nopen\n````",
		"[a][r]\n\n[r]: http://a.b":  "[a](http://a.b)",
	} {
		if got := sanitizeMarkdown(source); got != want {
			t.Errorf("%q is restated as %q, not %q", source, got, want)
		}
	}
}

func TestFilesGetSafeNamesOfTheirOwn(t *testing.T) {
	e := &transcript.Entry{Kind: transcript.DeliveryEntry}
	for _, name := range []string{"plot.png", "Plot.PNG", "plot-2.png", "../../.profile", "run.bat", "NUL.png", "", "größe (1).png", "plot.png"} {
		e.Files = append(e.Files, transcript.File{ID: name, Name: name, MediaType: "image/png"})
	}
	document, saved := markdownOf(exportOf(e), "http: (a)")
	want := []string{"plot.png", "Plot-2.png", "plot-2-2.png", "profile.png", "run-bat.png", "NUL-file.png", "file.png", "größe-1.png"}
	if !slices.Equal(saved, want) {
		t.Errorf("saved as %q", saved)
	}
	holds(t, trusting(document), `<img src="http%3A%20%28a%29/Plot-2.png" alt="Plot.PNG">`)
}

func TestAFileThatCannotBeReadFailsTheExport(t *testing.T) {
	gone := errors.New("gone")
	x := exportOf(hostileEntries()...)
	x.Read = func(transcript.File) ([]byte, error) { return nil, gone }
	for _, err := range []error{x.WriteHTML(io.Discard), x.WriteMarkdown(io.Discard, "files", nil)} {
		if !errors.Is(err, gone) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestDocumentsKeepTheirExtensionsUnlessASystemWouldRunThem(t *testing.T) {
	for name, c := range map[string]struct{ mediaType, want string }{
		"chart.svg": {media.SVG, "chart.svg"}, "Report.HTM": {media.HTML, "Report.htm"}, "stdin": {media.CSV, "stdin.csv"},
		"a.tsv": {media.TSV, "a.tsv"}, "a.json": {media.JSON, "a.json"}, "a.md": {media.Markdown, "a.md"},
		"fix.patch": {media.PlainText, "fix.patch"}, "run.bat": {media.PlainText, "run-bat.txt"},
	} {
		if stem, extension := safeName(transcript.File{Name: name, MediaType: c.mediaType}); stem+extension != c.want {
			t.Errorf("%s is saved as %s", name, stem+extension)
		}
	}
}
