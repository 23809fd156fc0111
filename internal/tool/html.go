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

var (
	invisibleTags  = []atom.Atom{atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Svg, atom.Template}
	formattingTags = []atom.Atom{
		atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U,
	}
)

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
		if slices.Contains(invisibleTags, n.DataAtom) {
			parent.RemoveChild(n)
		} else {
			removeInvisible(n)
		}
	}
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
			unseen = kind == html.StartTagToken && slices.Contains(invisibleTags, tag)
			if tag != atom.Span && !slices.Contains(formattingTags, tag) {
				out.WriteByte('\n')
			}
		}
	}
}

// A crafted page can make the parser or the converter use unbounded memory, and neither has a limit of its own.
// These limits are far above what an ordinary page needs.
const (
	maxPageElements = 100_000
	maxPageNodes    = 3 * maxPageElements
	// maxPageWork is about how many bytes the converter may have to copy.
	maxPageWork = 128 << 20
)

// simplify rewrites a page with only the markup that Markdown can express. It returns false if the page has too
// many elements. The parser reopens every unclosed formatting element in each later block, but at most three
// identical ones. So simplify keeps few kinds of formatting element, and removes the attributes that would tell
// them apart.
func simplify(page string) (string, bool) {
	var out strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(page))
	for elements := 0; elements <= maxPageElements; {
		if tokens.Next() == html.ErrorToken {
			return out.String(), true
		}
		token := tokens.Token()
		switch token.Type {
		case html.CommentToken:
			continue
		case html.SelfClosingTagToken:
			tokens.NextIsNotRawText()
			elements++
		case html.StartTagToken:
			elements++
		}
		switch token.DataAtom {
		case atom.A:
		case atom.B, atom.Strong:
			token.Data, token.Attr = "b", nil
		case atom.I, atom.Em:
			token.Data, token.Attr = "i", nil
		case atom.Code, atom.Tt:
			token.Data, token.Attr = "code", nil
		default:
			if slices.Contains(formattingTags, token.DataAtom) {
				continue
			}
		}
		token.Attr = slices.DeleteFunc(token.Attr, isUnusedAttribute)
		out.WriteString(token.String())
	}
	return "", false
}

func isUnusedAttribute(a html.Attribute) bool {
	switch a.Key {
	case "alt", "role":
		return false
	case "href", "src":
		return strings.HasPrefix(a.Val, "data:") || strings.HasPrefix(a.Val, "#")
	case "start":
		return len(a.Val) > 4
	case "colspan", "rowspan": // A large span would let one cell make a table of any size.
		return len(a.Val) > 1
	}
	return true
}

// cheapToConvert estimates the converter's work. Each element copies what is in
// it, a quote or a list also indents every line, a table is as wide as its
// widest row, and a link is written out from the page's URL.
func cheapToConvert(root *html.Node, urlBytes int) bool {
	var work, nodes int64
	var visit func(n *html.Node, depth, indent int64)
	visit = func(n *html.Node, depth, indent int64) {
		size, lines := int64(len(n.Data)), int64(1+strings.Count(n.Data, "\n"))
		for _, a := range n.Attr {
			size += int64(len(a.Val))
		}
		switch n.DataAtom {
		case atom.Blockquote, atom.Li:
			indent++
		case atom.A, atom.Img:
			size += int64(urlBytes)
		case atom.Table:
			size += 8 * tableCells(n)
		}
		nodes++
		work += (size + 8*lines*indent) * depth
		for child := n.FirstChild; child != nil && work <= maxPageWork; child = child.NextSibling {
			visit(child, depth+1, indent)
		}
	}
	visit(root, 1, 0)
	return work <= maxPageWork && nodes <= maxPageNodes
}

func tableCells(table *html.Node) int64 {
	var rows, widest int64
	for n := range table.Descendants() {
		if n.DataAtom != atom.Tr {
			continue
		}
		var width int64
		for cell := range n.ChildNodes() {
			width++
			if len(cell.Attr) > 0 {
				width += 8 // A cell with an attribute may span up to nine columns.
			}
		}
		rows, widest = rows+1, max(widest, width)
	}
	return rows * widest
}
