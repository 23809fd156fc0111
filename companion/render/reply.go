package render

import (
	"strings"
	"time"
)

// continuation describes how one kind of block is rendered in several parts.
type continuation struct {
	// The block's HTML starts with begins. Its content lies between the first occurrence of through, and closing.
	begins, through, closing string
	// opening precedes the content of every part but the first.
	opening string
}

var continuations = []continuation{
	{codeOpening, "<code>", codeClosing, `<pre data-continues tabindex="0"><code>`},
	{"<ul>", ">\n", "</ul>\n", "<ul data-continues>"},
	{"<ol", ">\n", "</ol>\n", "<ol data-continues>"},
	{"<table", "<tbody>\n", "</tbody>\n</table>\n", `<table data-continues tabindex="0"><tbody>`},
}

// Reply renders a streaming reply incrementally, so that the cost of a frame does not grow with the reply. The
// zero value is at the start of a reply.
//
// Text is settled once its HTML can no longer change, and is then never rendered again. Finished top-level blocks
// are settled, and so are the finished lines, items or rows of a long code block, list or table. The rest of such
// a block becomes an element with the attribute data-continues. That element is highlighted separately, so a
// comment that spans the split may have the wrong colour until the reply ends.
type Reply struct {
	settled int
	// last is the boundary at the offset settled.
	last boundary
}

// Extend takes the reply so far. It returns the HTML of what has settled since the
// last call, and that of the rest.
func (r *Reply) Extend(source string) (settled, tail string) {
	return r.extend(source, time.Now().Add(highlightTime))
}

func (r *Reply) extend(source string, deadline time.Time) (settled, tail string) {
	if rest := source[r.settled:]; len(rest) > maxTotalBytes {
		*r = Reply{settled: len(source)}
		return renderWhole(rest, deadline), ""
	}
	var out strings.Builder
	for {
		head, rest := r.last.head, source[r.settled:]
		open := head + rest[:min(len(rest), maxMarkdownBytes-len(head))]
		next := lastBoundary(open)
		if next.at <= len(head) {
			return out.String(), r.markup(head+rest, deadline)
		}
		out.WriteString(r.markup(open[:next.at], deadline))
		r.settled, r.last = r.settled+next.at-len(head), next
	}
}

func (r *Reply) markup(source string, deadline time.Time) string {
	markup := renderWhole(source, deadline)
	for _, c := range continuations {
		if r.last.inBlock && strings.HasPrefix(markup, c.begins) {
			_, content, _ := strings.Cut(markup, c.through)
			return c.opening + content
		}
	}
	return markup
}

// joinParts merges the parts of each block into one element.
func joinParts(markup string) string {
	for _, c := range continuations {
		markup = strings.ReplaceAll(markup, c.closing+c.opening, "")
	}
	return markup
}
