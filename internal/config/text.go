package config

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLong is ReadText's error for text beyond its limit.
var ErrTooLong = errors.New("the text is too long")

// ErrNotUTF8 is wrapped in ReadText's error for text in another encoding. ReadText does not guess the encoding.
var ErrNotUTF8 = errors.New("is not UTF-8")

// ReadText reads what an editor or a shell on any platform may have written:
// UTF-8 with or without a BOM, or UTF-16 with one. It returns valid UTF-8 with
// LF line ends. The limit counts bytes of UTF-8, and reading stops just past it.
// With ErrNotUTF8 it returns the text too, with U+FFFD for what it could not read.
func ReadText(r io.Reader, limit int64) (string, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(decoded, limit+1))
	if err != nil {
		return "", err
	}
	if n > limit {
		return "", ErrTooLong
	}
	read, number := strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n"), 0
	for line := range strings.Lines(read) {
		number++
		if !utf8.ValidString(line) {
			return strings.ToValidUTF8(read, "\uFFFD"), fmt.Errorf("line %d %w; save it with the encoding UTF-8", number, ErrNotUTF8)
		}
	}
	return read, nil
}
