package media

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	svg  = `<svg xmlns="http://www.w3.org/2000/svg"><rect/></svg>`
	page = "<!DOCTYPE html>\n<html><body>hi</body></html>\n"
)

func TestADocumentIsKnownByItsNameAndBytes(t *testing.T) {
	prolog := "\uFEFF<?xml version=\"1.0\"?>\n<!DOCTYPE svg PUBLIC \"-//W3C//DTD SVG 1.1//EN\"\n \"svg11.dtd\">\n"
	for _, c := range []struct{ name, data, want string }{
		{"chart.SVG", prolog + svg, SVG},
		{"licence.svg", "<!-- " + strings.Repeat("<html> ", 2000) + "-->\n" + svg, SVG},
		{"entities.svg", `<!DOCTYPE svg [<!ENTITY a "b">]>` + svg, SVG},
		{"prefix.svg", `<ns0:svg xmlns:ns0="http://www.w3.org/2000/svg"/>`, SVG},
		{"report.PDF", pdf, PDF},
		{"cover.html", "\n" + page, HTML},
		{"plot.htm", "<div><script>" + strings.Repeat("x='%PDF-\x01';"+strings.Repeat(" ", 90), 30_000) + "</script></div>", HTML},
		{"fragment.html", "Hello, <b>you</b>", HTML},
		{"README.md", `<h1 align="center">Tool</h1>`, Markdown},
		{"one column.csv", "name\nAda\n", CSV},
		{"tags.csv", "<svg onload=x>,<script>\n1,2\n", CSV},
		{"not a song.csv", "ID3,name\n1,a\n", CSV},
		{"not a bitmap.csv", "BMI,age\n21,30\n", CSV},
		{"a.tsv", "a\tb\n", TSV},
		{"a.json", "12", JSON},
		{"tsconfig.json", "// strict\n{}", JSON},
		{"build.log", "\x1b[31mfailed\x1b[0m\r\n", PlainText},
		{"main.ts", "export {}\n", PlainText},
		{"run.sh", "#!/bin/sh\n", PlainText},
		{"App.vue", "<script>x</script>", PlainText},
		{"source.txt", page, PlainText},
		{"fix.patch", "--- a\n+++ b\n", PlainText},
		{"stdin", prolog + svg, SVG},
		{"stdin", page, HTML},
		{"stdin", pdf, PDF},
		{"stdin", "a,b\n1,2\n3,4\n", CSV},
		{"stdin", `{"a": 1}`, JSON},
		{"Makefile", "all:\n\tgo build\n", PlainText},
	} {
		f, err := Delivery.Read(c.name, strings.NewReader(c.data))
		if err != nil || f.Type != c.want || string(f.Data) != c.data || !IsDocument(f.Type) {
			t.Errorf("%s, %.40q: got %s, %v; want %s", c.name, c.data, f.Type, err, c.want)
		}
	}
}

func TestBytesThatDisagreeWithTheirNameAreRefused(t *testing.T) {
	for _, c := range []struct{ name, data, says string }{
		{"a.png", page, "a.png is an HTML page, but its name says PNG; rename it to end in .html"},
		{"a.JPG", svg, "is an SVG, but its name says JPG"},
		{"a.mp4", "Not Found", "is text, but its name says MP4"},
		{"a.svg", "<html>" + svg, "is an HTML page, but its name says SVG"},
		{"a.svg", "<!-- " + svg, "is text"},
		{"a.pdf", page, "is an HTML page, but its name says PDF"},
		{"a.html", pdf, "is a PDF, but its name says HTML"},
		{"a.csv", page, "is an HTML page, but its name says CSV"},
		{"a.json", page, "is an HTML page, but its name says JSON"},
		{"a.csv", "\x00\x01\x02\x03\xff", "is binary data"},
		{"a.csv", "\x00\x00\x00\x00", "is binary data"},
		{"a.csv", "PK\x03\x04\x14\x00\x00\x00", "application/zip, but its name says CSV"},
		{"a.txt", strings.Repeat("text\n", 2000) + "\x00", "is binary data"},
		{"a.csv", "", "is empty"},
	} {
		_, err := Delivery.Read(c.name, strings.NewReader(c.data))
		wantRefusal(t, err, false, c.name, c.says)
	}
	wantRefusal(t, Delivery.Check([]File{{"a.txt", HTML, []byte(page)}}), false, "labelled")
}

func TestTextIsReadInTheEncodingsThatWindowsSaves(t *testing.T) {
	const want = "name;prix\r\nZoë;3 €\r\n"
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM, "Windows-1252": charmap.Windows1252,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16LE with no mark": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-32": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	} {
		data, _ := saved.NewEncoder().String(want)
		f, err := Delivery.Read("a.csv", strings.NewReader(data))
		if text, ok := Text(f.Data); err != nil || f.Type != CSV || !ok || string(text) != want {
			t.Errorf("%s: got %q as %s, %v", name, text, f.Type, err)
		}
	}
	if text, _ := Text([]byte("größer \xc3")); string(text) != "größer \uFFFD" {
		t.Errorf("UTF-8 that is cut short reads as %q", text)
	}
}
