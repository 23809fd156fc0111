package render

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// link is where a link, an autolink or an image points. An image is only ever
// shown as a link, so that reading a text fetches nothing.
type link struct {
	url string
	// label stands in for a node that has no text of its own.
	label string
	// followed is false for what is shown as text: a link within a link, or one
	// that leads anywhere but to the web or to an address for mail.
	followed bool
	// path is the file that the link names, which is shown after a text that does not say it.
	path string
}

func linkOf(node ast.Node, source []byte) link {
	var url, label []byte
	switch node := node.(type) {
	case *ast.Link:
		url, label = util.URLEscape(node.Destination, true), node.Destination
	case *ast.Image:
		url, label = util.URLEscape(node.Destination, true), node.Destination
	case *ast.AutoLink:
		url, label = util.URLEscape(node.URL(source), false), node.Label(source)
		if node.AutoLinkType == ast.AutoLinkEmail {
			url = append([]byte("mailto:"), url...)
		}
	}
	scheme, rest, absolute := strings.Cut(strings.ToLower(string(url)), ":")
	followed := absolute && slices.Contains([]string{"http", "https", "mailto"}, scheme)
	for outer := node.Parent(); followed && outer != nil; outer = outer.Parent() {
		followed = outer.Kind() != ast.KindLink && outer.Kind() != ast.KindImage
	}
	to := link{url: string(url), label: string(label), followed: followed}
	// A colon can also come before a line's number.
	local := !absolute || scheme == "file" || strings.ContainsAny(scheme, "./") || strings.Trim(rest, "0123456789:-") == ""
	if path := decoded(label); local && node.HasChildren() && !strings.HasPrefix(path, "#") && !strings.Contains(wordsOf(node, source), path) {
		to.path = path
	}
	return to
}

func wordsOf(parent ast.Node, source []byte) string {
	var words []byte
	_ = ast.Walk(parent, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if text, ok := node.(*ast.Text); ok && entering {
			words = append(words, text.Value(source)...)
		}
		return ast.WalkContinue, nil
	})
	return decoded(words)
}
