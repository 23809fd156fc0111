package render

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"io/fs"
	"strings"

	"agent/assets"
	"agent/internal/transcript"
)

// WriteHTML writes one page that embeds its styles and its media. The page has no script, and its content security
// policy lets it fetch nothing.
func (x Export) WriteHTML(w io.Writer) error {
	out := bufio.NewWriter(w)
	m := markup{out}
	if err := x.writeHead(m); err != nil {
		return err
	}
	if err := x.writeEntries(m, x.shownEntries()); err != nil {
		return err
	}
	if len(x.Entries) == 0 {
		m.add(`<p class="facts">%s</p>`, noEntries)
	}
	m.add("</main>\n</body>\n</html>\n")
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

func (x Export) writeHead(m markup) error {
	var style []byte
	for _, name := range []string{"theme.css", "transcript.css", "export.css"} {
		sheet, err := fs.ReadFile(assets.Web(), name)
		if err != nil {
			return err
		}
		style = append(style, sheet...)
	}
	// A browser hashes the style after it has turned CRLF into LF.
	css := strings.ReplaceAll(string(style), "\r\n", "\n")
	hash := sha256.Sum256([]byte(css))
	m.add(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-%s'; img-src data:; media-src data:; base-uri 'none'; form-action 'none'">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style>
</head>
<body>
<header><h1>%[2]s</h1><p class="facts">Session <code>%[4]s</code> `, base64.StdEncoding.EncodeToString(hash[:]), x.title(), trusted(css), x.ID)
	m.time(x.Created)
	m.add("</p></header>\n<main>\n")
	return nil
}

// figure embeds a file twice, since without a script a player and a download link cannot share the bytes.
func (m markup) figure(file transcript.File, data []byte) {
	mediaType := file.MediaType
	if _, known := extensions[mediaType]; !known {
		mediaType = "application/octet-stream"
	}
	uri := func() {
		m.add("data:%s;base64,", mediaType)
		encoder := base64.NewEncoder(base64.StdEncoding, m)
		_, _ = encoder.Write(data)
		_ = encoder.Close()
	}
	name := transcript.Line(file.Name)
	kind, _, _ := strings.Cut(mediaType, "/")
	m.add(`<figure class="%s">`, kind)
	switch kind {
	case "image":
		m.add(`<div class="stage"><img alt="%s" src="`, name)
		uri()
		m.add(`"></div>`)
	case "audio", "video":
		m.add(`<div class="stage"><%s controls preload="metadata" aria-label="%s" src="`, kind, name)
		uri()
		m.add(`"></%s></div>`, kind)
	}
	stem, extension := safeName(file)
	m.add(`<figcaption><bdi class="name">%s</bdi> <span class="facts">%s</span> <a download="%s" aria-label="Download %[1]s" href="`,
		name, typeAndSize(file), stem+extension)
	uri()
	m.add(`">Download</a></figcaption></figure>`)
}
