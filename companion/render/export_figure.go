package render

import (
	"encoding/base64"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

// figure embeds a file and its download link. A picture or a player holds a second copy of the bytes, since
// without a script the two cannot share them. A figure with data-type is for assets/web/frame-export.js to fill.
func (m markup) figure(file transcript.File, data []byte) {
	name, linkType := transcript.Line(file.Name), "application/octet-stream"
	kind, _, _ := strings.Cut(file.MediaType, "/")
	switch _, known := extensions[file.MediaType]; {
	case !known:
		m.add(`<figure class="document">`)
	case HasPages(file.MediaType):
		m.add(`<figure class="document"><div class="stage">`)
		Document(m, file, data)
		m.add(`</div>`)
	case file.MediaType == media.SVG:
		// The wrapper keeps the file an image even in a tab of its own. The script replaces it with one that fits.
		m.add(`<figure class="image" data-name="%s" data-type="%s"><div class="stage"><img alt="%[1]s" src="`, name, file.MediaType)
		m.add(`data:image/svg+xml,%s`, `<svg xmlns='http://www.w3.org/2000/svg' width='800' height='600' style='color-scheme:only light'>`+
			`<rect width='800' height='600' fill='white'/><image width='800' height='600' href='`)
		m.dataURL(media.SVG, data)
		m.add(`%s"></div>`, `'/></svg>`)
	case media.IsDocument(file.MediaType):
		m.add(`<figure class="document" data-name="%s" data-type="%s"><div class="stage">`, name, file.MediaType)
		m.add(`<p class="placeholder">Showing this file needs JavaScript.</p></div>`)
	case kind == "image":
		linkType = file.MediaType
		m.add(`<figure class="image"><div class="stage"><img alt="%s" src="`, name)
		m.dataURL(file.MediaType, data)
		m.add(`"></div>`)
	default:
		linkType = file.MediaType
		m.add(`<figure class="%s"><div class="stage"><%[1]s controls preload="metadata" aria-label="%s" src="`, kind, name)
		m.dataURL(file.MediaType, data)
		m.add(`"></%s></div>`, kind)
	}
	// A document's link has a type that a browser only saves, so that opening it in a tab runs nothing.
	stem, extension := safeName(file)
	m.add(`<figcaption><bdi class="name">%s</bdi> <span class="facts">%s</span> <a download="%s" aria-label="Download %[1]s" href="`,
		name, typeAndSize(file), stem+extension)
	m.dataURL(linkType, data)
	m.add(`">Download</a></figcaption></figure>`)
}

func (m markup) dataURL(mediaType string, data []byte) {
	m.add("data:%s;base64,", mediaType)
	encoder := base64.NewEncoder(base64.StdEncoding, m)
	_, _ = encoder.Write(data)
	_ = encoder.Close()
}
