package tool

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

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
			if isFormatting(token.DataAtom) {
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

func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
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
