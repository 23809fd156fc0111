package render

import (
	neturl "net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// link is where a link, an autolink or an image points. An image is only ever
// shown as a link, so that reading a text fetches nothing.
type link struct {
	url string
	// label is the text to show for a node that has no text of its own.
	label string
	// clickable is false for a link that is shown as plain text: one inside another link, or one whose scheme is
	// not http, https or mailto.
	clickable bool
	// path is set if the link names a local file and its text does not. The path is then shown after the text.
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
	clickable := absolute && slices.Contains([]string{"http", "https", "mailto"}, scheme)
	for outer := node.Parent(); clickable && outer != nil; outer = outer.Parent() {
		clickable = outer.Kind() != ast.KindLink && outer.Kind() != ast.KindImage
	}
	to := link{url: string(url), label: string(label), clickable: clickable}
	// A colon does not always end a scheme: it also precedes the line number in main.go:12.
	local := !absolute || scheme == "file" || strings.ContainsAny(scheme, "./") || strings.Trim(rest, "0123456789:-") == ""
	if path := decoded(label); local && node.HasChildren() && !strings.HasPrefix(path, "#") && !strings.Contains(textOf(node, source), path) {
		to.path = path
	}
	return to
}

// imagePath returns the path of the local file that an image names, or "" if it names something else.
func imagePath(image *ast.Image) string {
	path := decoded(image.Destination)
	// Some models put sandbox: before the paths of the files that they have made.
	for _, scheme := range []string{"file://", "file:", "sandbox:"} {
		path = strings.TrimPrefix(path, scheme)
	}
	scheme, _, hasScheme := strings.Cut(path, ":")
	if hasScheme && len(scheme) > len("C") && !strings.ContainsAny(scheme, "./") || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "#") {
		return ""
	}
	path, _, _ = strings.Cut(path, "?")
	if unescaped, err := neturl.PathUnescape(path); err == nil {
		return unescaped
	}
	return path
}

func textOf(parent ast.Node, source []byte) string {
	var words []byte
	_ = ast.Walk(parent, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if text, ok := node.(*ast.Text); ok && entering {
			words = append(words, text.Value(source)...)
		}
		return ast.WalkContinue, nil
	})
	return decoded(words)
}
