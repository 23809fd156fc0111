package tool

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// parseTime limits the HTML parser, which takes quadratic time on some inputs.
const parseTime = 3 * time.Second

// decodeBody returns data as valid UTF-8.
func decodeBody(data []byte, contentType string) string {
	encoding, _, certain := charset.DetermineEncoding(data, contentType)
	// Without a header or a byte order mark, the encoding is a guess from the first 1,024 bytes, and valid UTF-8
	// overrides it.
	if certain || !utf8.Valid(data) {
		if decoded, err := encoding.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	return strings.TrimPrefix(toUTF8(data), utf8BOM)
}

// pageText returns a page as markdown or, if that would cost too much, as plain text.
func pageText(ctx context.Context, page string, at *url.URL) string {
	simple, ok := simplify(page)
	if !ok {
		return plainText(page)
	}
	parsing, cancel := context.WithTimeout(ctx, parseTime)
	defer cancel()
	root, err := html.Parse(contextReader{parsing, strings.NewReader(simple)})
	if err != nil {
		return plainText(page)
	}
	removeInvisible(root)
	if !cheapToConvert(root, len(at.String())) {
		return plainText(page)
	}
	markdown, err := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	)).ConvertNode(root, converter.WithDomain(at.String()))
	if err != nil {
		return plainText(page)
	}
	return string(markdown)
}

// contextReader reads in small pieces and fails once ctx is done, which makes the parser interruptible.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (s contextReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p[:min(len(p), 1<<10)])
	return n, cmp.Or(s.ctx.Err(), err)
}

// removeInvisible removes the elements that a browser does not show as text, and turns links that lead to no other
// page into plain text.
func removeInvisible(parent *html.Node) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if n.DataAtom == atom.A && len(n.Attr) == 0 {
			n.DataAtom, n.Data = atom.Span, "span"
		}
		if isInvisible(n.DataAtom) {
			parent.RemoveChild(n)
		} else {
			removeInvisible(n)
		}
	}
}

func isInvisible(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Svg, atom.Template:
		return true
	}
	return false
}

// plainText returns the text of a page, in time and memory that are linear in its length.
func plainText(page string) string {
	var out strings.Builder
	var unseen bool
	for tokens := html.NewTokenizer(strings.NewReader(page)); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			var lines []string
			for line := range strings.Lines(out.String()) {
				line = strings.TrimRight(line, " \t\n")
				if line != "" {
					lines = append(lines, line)
				}
			}
			return strings.Join(lines, "\n")
		case html.TextToken:
			if !unseen {
				out.Write(tokens.Text())
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			tag := atom.Lookup(name)
			unseen = kind == html.StartTagToken && isInvisible(tag)
			if tag != atom.Span && !isFormatting(tag) {
				out.WriteByte('\n')
			}
		}
	}
}
