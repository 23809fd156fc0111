// Package media detects a file's type from its bytes and, for a document, its name. It checks files
// against the limits for a delivery or a model, and makes the smaller copy of an image that a model needs.
package media

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// File is a file's name and bytes, with the media type that was detected.
type File struct {
	Name string
	Type string
	Data []byte
}

const (
	typePNG  = "image/png"
	typeJPEG = "image/jpeg"
	typeGIF  = "image/gif"
	typeWebP = "image/webp"
	typeMP3  = "audio/mpeg"
	typeWAV  = "audio/wav"
	typeOgg  = "audio/ogg"
	typeMP4  = "video/mp4"
	typeM4A  = "audio/mp4"
	typeWebM = "video/webm"

	typeUnknown = "application/octet-stream"
)

// Playable lists the types of the pictures, sounds and videos that a delivery may hold.
var Playable = []string{typePNG, typeJPEG, typeGIF, typeWebP, typeMP3, typeWAV, typeOgg, typeMP4, typeWebM, typeM4A}

// pdfMark starts a PDF.
const pdfMark = "%PDF-"

// variants maps the alternative names of a container format to the name that this package uses.
var variants = map[string]string{
	"image/apng":  typePNG,
	"audio/x-m4a": typeM4A,
	"video/x-m4v": typeMP4,
}

// labels are the names by which people know the types that can be accepted.
var labels = map[string]string{
	typePNG: "PNG", typeJPEG: "JPEG", typeGIF: "GIF", typeWebP: "WebP", PDF: "PDF",
	typeMP3: "MP3", typeWAV: "WAV", typeOgg: "Ogg", typeMP4: "MP4", typeWebM: "WebM", typeM4A: "M4A",
	SVG: "SVG", HTML: "HTML", CSV: "CSV", TSV: "TSV", JSON: "JSON", Markdown: "Markdown", PlainText: "text",
}

// descriptions complete "NAME is ..." for the types that are most often refused.
var descriptions = map[string]string{
	"video/ogg":       "a Theora video (Ogg is taken for sound only)",
	SVG:               "an SVG",
	HTML:              "an HTML page",
	PlainText:         "text",
	typeUnknown:       "binary data of no known type",
	"video/quicktime": "a QuickTime video",
	PDF:               "a PDF",
}

// TypeOf returns the media type of a file that starts with data. The first
// 4 KiB decide it, except that more may show an MP4 file to be sound alone.
func TypeOf(data []byte) string {
	found, _, _ := strings.Cut(mimetype.Detect(data).String(), ";")
	// The detector reports a PDF if the mark is anywhere near the start, even in source code that mentions it.
	// Unless the file starts with the mark, prefer the type that it has without the mark.
	if found == PDF && !bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte(pdfMark)) {
		unmarked := bytes.ReplaceAll(data[:min(len(data), 4<<10)], []byte(pdfMark), []byte("-----"))
		if other := TypeOf(unmarked); other != typeUnknown {
			return other
		}
	}
	found = cmp.Or(variants[found], found)
	if found == typeMP4 {
		return mp4Type(data)
	}
	return found
}

// mp4Type tells audio from video by an MP4 file's tracks, since recorders give both the same brands. If data
// ends before the list of tracks, the file counts as video.
func mp4Type(data []byte) string {
	var handlers []string
	for _, header := range mp4Boxes(data, "moov", "trak", "mdia", "hdlr") {
		if len(header) >= 12 {
			handlers = append(handlers, string(header[8:12]))
		}
	}
	if slices.Contains(handlers, "soun") && !slices.Contains(handlers, "vide") {
		return typeM4A
	}
	return typeMP4
}

// mp4Boxes returns the contents of the whole boxes that a path of nested box types leads to.
func mp4Boxes(data []byte, path ...string) (found [][]byte) {
	if len(path) == 0 {
		return [][]byte{data}
	}
	for len(data) >= 8 {
		size, start := uint64(binary.BigEndian.Uint32(data)), uint64(8)
		if size == 1 && len(data) >= 16 { // the real size follows, in 64 bits
			size, start = binary.BigEndian.Uint64(data[8:]), 16
		}
		if size < start || size > uint64(len(data)) {
			break
		}
		if string(data[4:8]) == path[0] {
			found = append(found, mp4Boxes(data[start:size], path[1:]...)...)
		}
		data = data[size:]
	}
	return found
}
