package tool

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// document presents a file as the model sees it: as UTF-8 with LF line ends and no byte order mark. A change to
// that text is spliced into the file's own bytes, so the rest of the file stays exactly as it was.
type document struct {
	data []byte
	// start is where the text begins, after any byte order mark.
	start int
	// utf16 is the byte order of a UTF-16 file.
	utf16 byteOrder
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// replacement replaces the byte range [start, end) of a document's text.
type replacement struct {
	start, end int
	text       string
}

func openDocument(data []byte) document {
	switch {
	case bytes.HasPrefix(data, []byte(utf8BOM)):
		return document{data: data, start: len(utf8BOM)}
	case isUTF16(data) && data[0] == 0xFF:
		return document{data: data, start: 2, utf16: binary.LittleEndian}
	case isUTF16(data):
		return document{data: data, start: 2, utf16: binary.BigEndian}
	}
	return document{data: data}
}

// normalizeText removes a byte order mark and converts CRLF to LF, as document.text does.
func normalizeText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, utf8BOM), "\r\n", "\n")
}

func (d document) binary() bool {
	start := d
	start.data = d.data[:min(len(d.data), sniffBytes)]
	return strings.Contains(start.verbatim(), "\x00")
}

// verbatim returns the file as UTF-8, with its own line ends.
func (d document) verbatim() string {
	if d.utf16 == nil {
		return toUTF8(d.data[d.start:])
	}
	var out strings.Builder
	for at := d.start; at < len(d.data); {
		r, size := d.runeAt(at)
		out.WriteRune(r)
		at += size
	}
	return out.String()
}

func (d document) text() string { return strings.ReplaceAll(d.verbatim(), "\r\n", "\n") }

func (d document) runeAt(at int) (rune, int) {
	rest := d.data[at:]
	if d.utf16 == nil {
		return decodeRune(rest)
	}
	if len(rest) < 2 {
		return utf8.RuneError, len(rest)
	}
	first := rune(d.utf16.Uint16(rest))
	if !utf16.IsSurrogate(first) {
		return first, 2
	}
	if len(rest) >= 4 {
		if r := utf16.DecodeRune(first, rune(d.utf16.Uint16(rest[2:]))); r != utf8.RuneError {
			return r, 4
		}
	}
	return utf8.RuneError, 2
}

// skip returns the file offset that lies n bytes of normalized text after the file offset at.
func (d document) skip(at, n int) int {
	for n > 0 {
		r, size := d.runeAt(at)
		at += size
		if r == '\r' {
			if next, size := d.runeAt(at); next == '\n' {
				at += size
			}
		}
		n -= utf8.RuneLen(r)
	}
	return at
}

// nextLineEnd returns the file offset after the next line feed from at, and whether that line ends in CRLF. If the
// last line has no line feed, it returns the file's length and the style of the first line.
func (d document) nextLineEnd(at int) (end int, crlf bool) {
	var previous rune
	for end = at; end < len(d.data); {
		r, size := d.runeAt(end)
		end += size
		if r == '\n' {
			return end, previous == '\r'
		}
		previous = r
	}
	if at > d.start {
		_, crlf = d.nextLineEnd(d.start)
	}
	return end, crlf
}

// lineEnd returns the file offset after the line that contains at, including its line feed.
func (d document) lineEnd(at int) int {
	if d.utf16 != nil {
		end, _ := d.nextLineEnd(at)
		return end
	}
	if i := bytes.IndexByte(d.data[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(d.data)
}

// replace returns the file's bytes with the replacements made. The replacements must be in order, and text must be
// d.text().
func (d document) replace(text string, replacements []replacement) ([]byte, error) {
	latin1 := d.isLatin1()
	out := bytes.Clone(d.data[:d.start])
	at, seen := d.start, 0
	var lineEnd int
	var crlf bool
	for _, r := range replacements {
		r = r.narrowed(text)
		from := d.skip(at, r.start-seen)
		out = append(out, d.data[at:from]...)
		if from >= lineEnd && (lineEnd < len(d.data) || from == len(d.data)) {
			lineEnd, crlf = d.nextLineEnd(from)
		}
		if crlf {
			r.text = strings.ReplaceAll(r.text, "\n", "\r\n")
		}
		var err error
		out, err = d.encode(out, r.text, latin1)
		if err != nil {
			return nil, err
		}
		if len(out) > maxFileBytes {
			return out, nil // The caller refuses a file of this size, so the rest is not needed.
		}
		at, seen = d.skip(from, r.end-r.start), r.end
	}
	return append(out, d.data[at:]...), nil
}

// narrowed leaves out the start and the end that r does not change, so that the
// lines given only as context keep their bytes too.
func (r replacement) narrowed(text string) replacement {
	old := text[r.start:r.end]
	head := runeStart(old, commonPrefix(old, r.text))
	old, r.text = old[head:], r.text[head:]
	tail := commonSuffix(old, r.text)
	for tail > 0 && !utf8.RuneStart(old[len(old)-tail]) {
		tail--
	}
	return replacement{r.start + head, r.end - tail, r.text[:len(r.text)-tail]}
}

// isLatin1 reports whether the file has bytes beyond ASCII and none of them is UTF-8.
func (d document) isLatin1() bool {
	if d.start > 0 || utf8.Valid(d.data) {
		return false
	}
	for rest := d.data; len(rest) > 0; rest = rest[1:] {
		if _, size := utf8.DecodeRune(rest); size > 1 {
			return false
		}
	}
	return true
}

func (d document) encode(out []byte, text string, latin1 bool) ([]byte, error) {
	switch {
	case d.utf16 != nil:
		for _, unit := range utf16.Encode([]rune(text)) {
			out = d.utf16.AppendUint16(out, unit)
		}
	case latin1:
		for _, r := range text {
			b, ok := charmap.Windows1252.EncodeRune(r)
			if !ok {
				return nil, fmt.Errorf("the file is not UTF-8, and Latin-1 has no %q; do without it, or convert the file with shell", r)
			}
			out = append(out, b)
		}
	default:
		out = append(out, text...)
	}
	return out, nil
}

func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
