package tool

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// maxBody bounds the body of a result, leaving room within 50 KiB for a note
// and an error.
const maxBody = 48 << 10

// sniffBytes is how much of a file's start decides whether it is text.
const sniffBytes = 8 << 10

const utf8BOM = "\uFEFF"

var errBinary = errors.New("binary file")

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xFF\xFE")) || bytes.HasPrefix(data, []byte("\xFE\xFF"))
}

// openText resets lines to read the text in r, skipping a byte order mark and decoding UTF-16. It returns
// errBinary if r is not text.
func openText(lines *bufio.Reader, r io.Reader) error {
	head := make([]byte, len(utf8BOM))
	n, _ := io.ReadFull(r, head) // Peek, below, reports the same error.
	r = io.MultiReader(bytes.NewReader(bytes.TrimPrefix(head[:n], []byte(utf8BOM))), r)
	if isUTF16(head) {
		r = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(r)
	}
	lines.Reset(r)
	start, err := lines.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return errBinary
	}
	return nil
}

// decodeRune decodes one character as UTF-8 or, failing that, as Windows-1252, which covers Latin-1. Every tool
// decodes files this way, so edit can find any text that read has shown.
func decodeRune(data []byte) (rune, int) {
	r, size := utf8.DecodeRune(data)
	if r == utf8.RuneError && size == 1 {
		r = charmap.Windows1252.DecodeByte(data[0])
	}
	return r, size
}

// toUTF8 converts data to valid UTF-8 with decodeRune.
func toUTF8(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	var out strings.Builder
	for len(data) > 0 {
		r, size := decodeRune(data)
		out.WriteRune(r)
		data = data[size:]
	}
	return out.String()
}

func trimLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// runeStart moves i back to where a character starts.
func runeStart[T string | []byte](text T, i int) int {
	for least := max(0, i-utf8.UTFMax+1); i > least && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

// Clip shortens text to about limit bytes, by cutting out its middle.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit/2)] + "…" + text[runeStart(text, len(text)-limit/2):]
}
