package media

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Text returns a file's text in UTF-8, with no byte order mark, or false if the file is binary. It reads UTF-8,
// UTF-16 and UTF-32, and takes anything else for Windows-1252. The result may share data's memory.
func Text(data []byte) ([]byte, bool) {
	if wide := wideEncoding(data); wide != nil {
		text, err := wide.NewDecoder().Bytes(data)
		// Binary data decodes too, but with unpaired surrogates.
		return text, err == nil && !isBinary(text) && bytes.Count(text, []byte("\uFFFD")) <= 1+len(text)/1000
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	switch {
	case isBinary(data):
		return nil, false
	case utf8.Valid(data):
		return data, true
	case mostlyUTF8(data):
		return bytes.ToValidUTF8(data, []byte("\uFFFD")), true
	}
	text, err := charmap.Windows1252.NewDecoder().Bytes(data)
	return text, err == nil
}

// wideEncoding recognises UTF-16 and UTF-32 by a byte order mark, and UTF-16 by two ASCII characters at the start too.
func wideEncoding(data []byte) encoding.Encoding {
	switch start := string(data[:min(len(data), 4)]); {
	case len(start) < 4:
		return nil
	case start == "\xFF\xFE\x00\x00", start == "\x00\x00\xFE\xFF":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case start[:2] == "\xFF\xFE", start[1] == 0 && start[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case start[:2] == "\xFE\xFF", start[0] == 0 && start[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// isBinary reports whether data has a zero byte, or more than a few of the control characters that
// neither text nor a terminal's output uses.
func isBinary(data []byte) bool {
	const escape = 0x1B
	controls := 0
	for _, b := range data {
		switch {
		case b >= ' ':
		case b == 0:
			return true
		case b < '\a' || b > '\r' && b != escape:
			controls++
		}
	}
	return controls > 1+len(data)/32
}

// mostlyUTF8 tells UTF-8 with a few bad bytes, such as a log that was cut within a character, from another encoding.
func mostlyUTF8(data []byte) bool {
	good, bad := 0, 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		data = data[size:]
	}
	return good >= bad
}
