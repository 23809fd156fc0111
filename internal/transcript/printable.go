package transcript

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes outside text safe for a terminal. Line feeds and tabs stay
// and CRLF becomes LF; every other control, bidirectional ones included, is
// spelled out, so that it can neither act nor hide.
func Printable(text string) string {
	return Exact(strings.ReplaceAll(text, "\r\n", "\n"))
}

// Exact is Printable for text that is being approved, such as a command: it
// spells out the CR of a CRLF too.
func Exact(text string) string {
	if !strings.ContainsFunc(text, acts) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !acts(r), r == utf8.RuneError:
			out.WriteRune(r)
		case r < ' ':
			out.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

// Line is Printable for a place that has one line, such as a title.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(Printable(text), func(r rune) bool { return r == '\n' || r == '\t' }), " ")
}

func acts(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
