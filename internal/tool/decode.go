package tool

import "unicode/utf8"

// PlainUTF8 is the Encoding of UTF-8 with no byte order mark.
const PlainUTF8 = "UTF-8"

// Decoded is a file's content as the tools read it.
type Decoded struct {
	Binary bool
	// Text is UTF-8, with the file's own line ends. Encoding names, for people, what it was decoded from.
	Text, Encoding string
}

// Decode reads a file's content as text, unless it is binary.
func Decode(data []byte) Decoded {
	doc := openDocument(data)
	encoding := PlainUTF8
	switch {
	case doc.binary():
		return Decoded{Binary: true}
	case doc.utf16 != nil:
		encoding = "UTF-16"
	case !utf8.Valid(data):
		encoding = "Windows-1252 (not UTF-8)"
	case doc.start > 0:
		encoding = "UTF-8 with BOM"
	}
	return Decoded{Text: doc.verbatim(), Encoding: encoding}
}
