// Package render paints a transcript as HTML, for the companion's page and for exports, and as Markdown that is
// safe to render elsewhere. Package view decides what an entry shows.
//
// Everything in an entry is untrusted: it comes from a model, a tool or a file's name. It is always escaped, and
// its control characters are made visible. Nothing here yields a script, an inline style or an element that
// fetches. The class names are those of assets/web/transcript.css.
package render

import (
	"fmt"
	"html"
	"io"
	"time"

	"agent/internal/transcript"
)

// trusted is HTML that this package has generated, and that must not be escaped again.
type trusted string

// markup writes HTML. It ignores errors, so a writer that can fail must remember them, as a bufio.Writer does.
type markup struct{ io.Writer }

// add fills each %s of a format with a value, which is escaped unless it is trusted.
func (m markup) add(format trusted, values ...any) {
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

// time writes a timestamp. It writes nothing for the zero time, which a reply has while it streams.
func (m markup) time(t time.Time) {
	if !t.IsZero() {
		m.add(`<time datetime="%s">%s</time>`, t.UTC().Format(time.RFC3339), formatTime(t))
	}
}

func formatTime(t time.Time) string {
	return t.Local().Format("2 Jan 2006, 15:04 MST")
}

// Farewell writes the page that a browser shows after it has answered an external question through its callback.
// The page must be served two path levels below the companion's root, since its links are relative.
func Farewell(w io.Writer, heading, text string) {
	markup{w}.add(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s · agent</title>
<link rel="icon" href="../../icon.svg">
<link rel="stylesheet" href="../../theme.css">
</head>
<body><main class="message"><img src="../../icon.svg" alt="" width="44" height="44"><h1>%[1]s</h1><p>%s</p></main></body>
</html>
`, heading, text)
}
