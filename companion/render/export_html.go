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
	out := htmlStream{bufio.NewWriter(w)}
	if err := x.writeHead(out); err != nil {
		return err
	}
	if err := x.writeEntries(out, x.shownEntries()); err != nil {
		return err
	}
	if len(x.Entries) == 0 {
		out.add(`<p class="facts">%s</p>`, noEntries)
	}
	out.add("</main>\n</body>\n</html>\n")
	return out.Flush()
}

func (x Export) writeEntries(out htmlStream, entries []*transcript.Entry) error {
	for _, e := range entries {
		m, end := openEntry(e)
		out.add("%s", trusted(m.String()))
		if err := x.writeEntries(out, x.Subagents[e.Card.Task]); err != nil {
			return err
		}
		for _, file := range e.Files {
			data, err := x.Read(file)
			if err != nil {
				return err
			}
			out.figure(file, data)
		}
		// A bufio.Writer remembers its first error, so this also reports any earlier write that failed.
		if _, err := out.WriteString(end + "\n"); err != nil {
			return err
		}
	}
	return nil
}

func (x Export) writeHead(out htmlStream) error {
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
	var m markup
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
	_, err := out.WriteString(m.String())
	return err
}

// htmlStream writes markup as it goes. Flush reports its first error.
type htmlStream struct{ *bufio.Writer }

func (s htmlStream) add(format trusted, values ...any) {
	var m markup
	m.add(format, values...)
	_, _ = s.WriteString(m.String())
}

// figure embeds a file twice, since without a script a player and a download link cannot share the bytes.
func (s htmlStream) figure(file transcript.File, data []byte) {
	mediaType := file.MediaType
	if _, known := extensions[mediaType]; !known {
		mediaType = "application/octet-stream"
	}
	uri := func() {
		s.add("data:%s;base64,", mediaType)
		encoder := base64.NewEncoder(base64.StdEncoding, s)
		_, _ = encoder.Write(data)
		_ = encoder.Close()
	}
	name := transcript.Line(file.Name)
	kind, _, _ := strings.Cut(mediaType, "/")
	s.add(`<figure class="%s">`, kind)
	switch kind {
	case "image":
		s.add(`<div class="stage"><img alt="%s" src="`, name)
		uri()
		s.add(`"></div>`)
	case "audio", "video":
		s.add(`<div class="stage"><%s controls preload="metadata" aria-label="%s" src="`, kind, name)
		uri()
		s.add(`"></%s></div>`, kind)
	}
	stem, extension := safeName(file)
	s.add(`<figcaption><bdi class="name">%s</bdi> <span class="facts">%s</span> <a download="%s" aria-label="Download %[1]s" href="`,
		name, typeAndSize(file), stem+extension)
	uri()
	s.add(`">Download</a></figcaption></figure>`)
}
