package tool

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A small page can be made to grow without bound, in the parser or in the
// converter, and neither can be stopped for memory. These limits are far above
// what a page for people needs.
const (
	maxPageNodes = 300_000
	// maxPageWork is about how many bytes the converter may have to copy.
	maxPageWork = 128 << 20
)

// cheapToParse counts the nodes that a page could make. The parser opens every
// unclosed formatting element again in each block that follows it.
func cheapToParse(page string) bool {
	var nodes, unclosed int
	open := map[atom.Atom]int{}
	for tokens := html.NewTokenizer(strings.NewReader(page)); nodes <= maxPageNodes; {
		kind := tokens.Next()
		name, _ := tokens.TagName()
		switch tag := atom.Lookup(name); {
		case kind == html.ErrorToken:
			return true
		case !isFormatting(tag):
			nodes += 1 + unclosed
		case kind != html.EndTagToken:
			open[tag]++
			unclosed++
			nodes++
		case open[tag] > 0:
			open[tag]--
			unclosed--
		}
	}
	return false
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
		for range n.ChildNodes() {
			width++
		}
		rows, widest = rows+1, max(widest, width)
	}
	return rows * widest
}
