package render

import (
	"strings"
	"time"
)

// continuation is how a kind of block is rendered in parts.
type continuation struct {
	// The block's content is between its HTML's first through and its closing.
	begins, through, closing string
	// opening stands before the content of every part but the first.
	opening string
}

var continuations = []continuation{
	{codeOpening, "<code>", codeClosing, `<pre data-continues tabindex="0"><code>`},
	{"<ul>", ">\n", "</ul>\n", "<ul data-continues>"},
	{"<ol", ">\n", "</ol>\n", "<ol data-continues>"},
	{"<table", "<tbody>\n", "</tbody>\n</table>\n", `<table data-continues tabindex="0"><tbody>`},
}

// Reply renders a streaming reply so that a frame costs no more as the reply grows.
// The zero value is at a reply's start.
//
// Finished top-level blocks settle, and so do the lines, items or rows of long code,
// a long list or a long table. The rest of that block is then an element with the
// attribute data-continues. It is rendered by itself, so until the reply has ended
// a comment across the cut may have the wrong colour.
type Reply struct {
	settled int
	// last is the cut at settled.
	last boundary
}

// Extend takes the reply so far. It returns the HTML of what has settled since the
// last call, and that of the rest.
func (r *Reply) Extend(source string) (settled, tail string) {
	return r.extend(source, time.Now().Add(highlightTime))
}

func (r *Reply) extend(source string, deadline time.Time) (settled, tail string) {
	if rest := source[r.settled:]; len(rest) > mostInParts {
		*r = Reply{settled: len(source)}
		return atOnce(rest, deadline), ""
	}
	var out strings.Builder
	for {
		head, rest := r.last.head, source[r.settled:]
		open := head + rest[:min(len(rest), longestMarkdown-len(head))]
		next := finished(open)
		if next.at <= len(head) {
			return out.String(), r.markup(head+rest, deadline)
		}
		out.WriteString(r.markup(open[:next.at], deadline))
		r.settled, r.last = r.settled+next.at-len(head), next
	}
}

func (r *Reply) markup(source string, deadline time.Time) string {
	markup := atOnce(source, deadline)
	for _, c := range continuations {
		if r.last.inBlock && strings.HasPrefix(markup, c.begins) {
			_, content, _ := strings.Cut(markup, c.through)
			return c.opening + content
		}
	}
	return markup
}

// joined makes one element of the parts of each block.
func joined(markup string) string {
	for _, c := range continuations {
		markup = strings.ReplaceAll(markup, c.closing+c.opening, "")
	}
	return markup
}
