// Package render turns a transcript's entries into HTML, for the companion's
// page and for exports, and into markdown that is safe to render elsewhere.
//
// All that an entry holds comes from outside: from a model, a tool or a file's
// name. It stays text. Nothing here yields a script, an inline style or an
// element that fetches, and controls are spelled out. The class names are those
// of assets/web/transcript.css.
package render

import (
	"fmt"
	"html"
	"strings"
	"time"

	"agent/internal/transcript"
)

// trusted is HTML that this package has made.
type trusted string

// markup collects HTML.
type markup struct{ strings.Builder }

// add fills each %s of a format with a value, which is escaped unless it is trusted.
func (m *markup) add(format trusted, values ...any) {
	filled := make([]any, len(values))
	for i, value := range values {
		if _, safe := value.(trusted); safe {
			filled[i] = value
		} else {
			filled[i] = escape(fmt.Sprint(value))
		}
	}
	fmt.Fprintf(m, string(format), filled...)
}

func escape(text string) string {
	return html.EscapeString(transcript.Printable(text))
}

// time adds nothing for the zero time, which a reply has while it streams.
func (m *markup) time(t time.Time) {
	if !t.IsZero() {
		m.add(`<time datetime="%s">%s</time>`, t.UTC().Format(time.RFC3339), clock(t))
	}
}

func clock(t time.Time) string {
	return t.Local().Format("2 Jan 2006, 15:04 MST")
}
