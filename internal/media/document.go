package media

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// The media types of documents.
const (
	SVG       = "image/svg+xml"
	PDF       = "application/pdf"
	HTML      = "text/html"
	CSV       = "text/csv"
	TSV       = "text/tab-separated-values"
	JSON      = "application/json"
	Markdown  = "text/markdown"
	PlainText = "text/plain"
)

var documentTypes = []string{SVG, PDF, HTML, CSV, TSV, JSON, Markdown, PlainText}

// IsDocument reports whether a delivered file of this type is a document, as opposed to a picture, a sound or a video.
func IsDocument(mediaType string) bool { return slices.Contains(documentTypes, mediaType) }

// typeNamed returns the type that a file's extension promises. It is empty if there is no extension,
// typeUnknown for a binary format that is no document, and PlainText for any extension that it does not know.
func typeNamed(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case "":
		return ""
	case ".svg":
		return SVG
	case ".pdf":
		return PDF
	case ".html", ".htm", ".xhtml":
		return HTML
	case ".csv":
		return CSV
	case ".tsv", ".tab":
		return TSV
	case ".json", ".geojson", ".har", ".ipynb", ".sarif":
		return JSON
	case ".md", ".markdown":
		return Markdown
	case ".png", ".apng", ".jpg", ".jpeg", ".jfif", ".gif", ".webp", ".avif", ".heic", ".bmp", ".ico", ".tif", ".tiff", ".svgz",
		".mp3", ".wav", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".flac", ".mp4", ".m4v", ".webm", ".ogv", ".mov", ".mkv", ".avi",
		".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".zip", ".gz", ".tar", ".exe":
		return typeUnknown
	}
	return PlainText
}

// deliveredType returns the type of a file in a delivery, which may be one that a delivery does not accept.
// A picture, a sound or a video is known by its bytes alone. A document's bytes must agree with its name.
func deliveredType(name string, data []byte) (string, error) {
	named, found := typeNamed(name), TypeOf(data)
	playable := slices.Contains(Playable, found)
	if playable && !IsDocument(named) {
		return found, nil
	}
	// Text can start like another format by chance: a table whose first column is "ID3", say.
	text, isText := Text(data)
	switch {
	case isText && (found != PDF || named != PDF && !bytes.HasPrefix(bytes.TrimSpace(text), []byte(pdfMark))):
		return textType(name, text, found)
	case playable, found == PDF && (named == PDF || named == ""):
		return found, nil
	case found == PDF:
		return "", misnamed(name, found)
	case strings.HasPrefix(found, "text/"), IsDocument(found), found == typeUnknown && IsDocument(named) && named != PDF:
		return "", refuse("%s is binary data and not text: it has zero bytes or many control characters (accepted are %s)", name, Delivery.accepted())
	case IsDocument(named) && named != PlainText:
		return "", misnamed(name, found)
	}
	return found, nil
}

// textType returns the type of a file that holds text. found is what the start of its bytes suggests.
func textType(name string, text []byte, found string) (string, error) {
	text = bytes.TrimSpace(text)
	content := PlainText
	switch root := rootElement(text); {
	case root == "svg":
		content = SVG
	case root == "html", root != "" && found == HTML:
		content = HTML
	}
	named := typeNamed(name)
	var agrees bool
	switch named {
	case "":
		return unnamedType(text, content, found), nil
	case HTML, Markdown, PlainText:
		agrees = true // Any text can be read as one of these.
	case SVG:
		agrees = content == SVG
	case JSON:
		// Comments, NaN and a value on each line are common in files of this name, and are shown as they are.
		agrees = len(text) > 0 && bytes.ContainsAny(text[:1], "{[/") || json.Valid(text)
	case CSV, TSV:
		// A first cell may hold a tag, but a page that was saved in a table's place is markup from end to end.
		agrees = content == PlainText || !isWholePage(text)
	}
	if !agrees {
		return "", misnamed(name, content)
	}
	return named, nil
}

// unnamedType returns the type of text whose name has no extension, such as a pipe's.
func unnamedType(text []byte, content, found string) string {
	switch {
	case content != PlainText:
		return content
	case found == CSV, found == TSV:
		return found
	case len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text):
		return JSON
	}
	return PlainText
}

func isWholePage(text []byte) bool {
	start, end := bytes.ToLower(text[:min(len(text), 16)]), bytes.ToLower(text[max(len(text)-8, 0):])
	return bytes.HasPrefix(start, []byte("<!doctype ")) || bytes.HasSuffix(end, []byte("</html>")) || bytes.HasSuffix(end, []byte("</svg>"))
}

// rootElement returns the name of the element that text starts with, in lower case and with no namespace
// prefix. It skips an XML declaration, comments and a doctype, however long, and takes HTML's doctype for <html>.
func rootElement(text []byte) string {
	for {
		text = bytes.TrimLeft(text, " \t\r\n")
		start := strings.ToLower(string(text[:min(len(text), 64)]))
		var end string
		switch {
		case !strings.HasPrefix(start, "<"):
			return ""
		case strings.HasPrefix(start, "<!doctype html"):
			return "html"
		case strings.HasPrefix(start, "<!--"):
			end = "-->"
		case strings.HasPrefix(start, "<?"):
			end = "?>"
		case strings.HasPrefix(start, "<!"):
			end = ">"
			// A doctype may declare entities in brackets, as Illustrator's does.
			if at := bytes.IndexAny(text, "[>"); at >= 0 && text[at] == '[' {
				_, text, _ = bytes.Cut(text, []byte("]"))
			}
		default:
			tag := start[1:]
			tag = tag[:max(strings.IndexAny(tag, " \t\r\n/>"), 0)]
			return tag[strings.IndexByte(tag, ':')+1:]
		}
		_, text, _ = bytes.Cut(text, []byte(end))
	}
}

// misnamed refuses a file whose bytes are of the type found, and whose name promises something else.
func misnamed(name, found string) error {
	promised := cmp.Or(labels[typeNamed(name)], strings.ToUpper(strings.TrimPrefix(filepath.Ext(name), ".")))
	advice := "save it again as " + promised
	if extension := map[string]string{SVG: ".svg", PDF: ".pdf", HTML: ".html", PlainText: ".txt"}[found]; extension != "" {
		advice = "rename it to end in " + extension + ", or " + advice
	}
	return refuse("%s is %s, but its name says %s; %s (accepted are %s)", name, describe(found), promised, advice, Delivery.accepted())
}

// describe completes "NAME is ...".
func describe(mediaType string) string {
	return cmp.Or(descriptions[mediaType], "of type "+mediaType)
}
