package render

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"maps"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

// WriteHTML writes one page that embeds its styles and its media. Its content security policy lets it fetch
// nothing. It has a script only if it holds an SVG, a PDF or an HTML file.
func (x Export) WriteHTML(w io.Writer) error {
	out := bufio.NewWriter(w)
	m := markup{out}
	var script string
	if x.holds(media.SVG, media.PDF, media.HTML) {
		script = exportScript()
	}
	x.writeHead(m, script)
	if err := x.writeEntries(m, x.shownEntries()); err != nil {
		return err
	}
	if len(x.Entries) == 0 {
		m.add(`<p class="facts">%s</p>`, noEntries)
	}
	m.add("</main>\n")
	if x.holds(media.HTML) {
		m.add(`<template id="frame-host" data-html="%s"></template>`, FrameHost())
	}
	if script != "" {
		m.add(`<script type="module">%s</script>`, trusted(script))
	}
	m.add("</body>\n</html>\n")
	return out.Flush()
}

func (x Export) writeEntries(m markup, entries []*transcript.Entry) error {
	for _, e := range entries {
		end := m.openEntry(e)
		if err := x.writeEntries(m, x.Subagents[e.Card.Task]); err != nil {
			return err
		}
		for _, file := range e.Files {
			data, err := x.Read(file)
			if err != nil {
				return err
			}
			m.figure(file, data)
		}
		// A bufio.Writer remembers its first error, so this also reports any earlier write that failed.
		if _, err := io.WriteString(m, end+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func (x Export) writeHead(m markup, script string) {
	css := webAssets("theme.css", "transcript.css", "frame.css", "document.css", "export.css")
	m.add(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style>
</head>
<body>
<header><h1>%[2]s</h1><p class="facts">Session <code>%[4]s</code> `, trusted(x.policy(css, script)), x.title(), trusted(css), x.ID)
	m.time(x.Created)
	m.add("</p></header>\n<main>\n")
}

// policy returns the content security policy of an export that has this style sheet and this script.
func (x Export) policy(css, script string) string {
	if x.holds(media.HTML) {
		// A frame that no server serves inherits the page's policy, so the page must allow what a document may do.
		return FramePolicy + "; frame-src blob:"
	}
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; media-src data:; style-src " + hashSource(css)
	if script == "" {
		return policy + "; img-src data:"
	}
	return policy + "; img-src data: blob:; frame-src blob:; script-src " + hashSource(script)
}

func hashSource(inline string) string {
	hash := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// holds reports whether the session or a subagent has a file of one of these types.
func (x Export) holds(mediaTypes ...string) bool {
	for _, entries := range append(slices.Collect(maps.Values(x.Subagents)), x.Entries) {
		for _, e := range entries {
			if slices.ContainsFunc(e.Files, func(file transcript.File) bool { return slices.Contains(mediaTypes, file.MediaType) }) {
				return true
			}
		}
	}
	return false
}

// exportScript joins the page's modules that show documents into one module, by dropping their imports.
func exportScript() string {
	var script strings.Builder
	for line := range strings.Lines(webAssets("dom.js", "frame.js", "frame-svg.js", "frame-source.js", "frame-viewer.js", "frame-export.js")) {
		if !strings.HasPrefix(line, "import ") {
			script.WriteString(line)
		}
	}
	return script.String()
}
