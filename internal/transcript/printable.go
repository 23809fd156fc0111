package transcript

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes untrusted text safe for a terminal. Line feeds and tabs stay, and CRLF becomes LF. Every other
// control character, including the bidirectional ones, is replaced by a visible form, so that it can neither
// affect the terminal nor hide text.
func Printable(text string) string {
	return Exact(strings.ReplaceAll(text, "\r\n", "\n"))
}

// Exact is Printable for text that is being approved, such as a command: it
// spells out the CR of a CRLF too.
func Exact(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !isUnsafe(r), r == utf8.RuneError:
			out.WriteRune(r)
		case r < ' ':
			out.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

// Line is Printable for text that must fit on one line, such as a title. Line feeds and tabs become spaces.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(Printable(text), func(r rune) bool { return r == '\n' || r == '\t' }), " ")
}

func isUnsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
