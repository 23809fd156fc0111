package config

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLong is ReadText's error for text beyond its limit.
var ErrTooLong = errors.New("the text is too long")

// ReadText reads what an editor or a shell on any platform may have written:
// UTF-8 with or without a BOM, or UTF-16 with one. It returns valid UTF-8 with
// LF line ends. The limit counts bytes of UTF-8, and reading stops just past it.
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
	return strings.ToValidUTF8(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\uFFFD"), nil
}
