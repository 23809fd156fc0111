// Package phrase finds a phrase in text as a person would: in any case and script, however its accents are
// encoded, and across a line break.
package phrase

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"
)

// A snippet has up to this many columns before and after the phrase.
const columnsBefore, columnsAfter = 24, 56

// Finder looks for one phrase. It is not safe for concurrent use.
type Finder struct {
	phrase []byte
	// folded is reused for each text.
	folded []byte
}

// New returns a Finder for the phrase. A blank phrase is never found.
func New(phrase string) *Finder {
	folded, _ := fold(nil, norm.NFC.String(strings.TrimSpace(phrase)), -1)
	return &Finder{phrase: folded}
}

// Find returns the phrase's first occurrence in text, with the words around it, on one line.
func (f *Finder) Find(text string) (snippet string, found bool) {
	text = norm.NFC.String(text)
	f.folded, _ = fold(f.folded[:0], text, -1)
	at := bytes.Index(f.folded, f.phrase)
	if at < 0 || len(f.phrase) == 0 {
		return "", false
	}
	_, start := fold(f.folded[:0], text, at)
	_, end := fold(f.folded[:0], text, at+len(f.phrase))
	return strings.Join(strings.Fields(lastColumns(text[:start])+text[start:end]+firstColumns(text[end:])), " "), true
}

// fold appends text to out in lower case, with one space for each run of white space. If limit is not
// negative, it stops once out has that length. read is how many bytes of text it has used.
func fold(out []byte, text string, limit int) (_ []byte, read int) {
	for i, r := range text {
		if limit >= 0 && len(out) >= limit {
			return out, i
		}
		switch {
		case 'A' <= r && r <= 'Z':
			out = append(out, byte(r)+'a'-'A')
		case ' ' < r && r < utf8.RuneSelf:
			out = append(out, byte(r))
		case r == ' ' || unicode.IsSpace(r):
			if len(out) == 0 || out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
		case r == 'ß' || r == 'ẞ':
			out = append(out, "ss"...)
		case r == '’':
			out = append(out, '\'')
		default:
			// Going through upper case joins the two forms of sigma, and Turkish i with and without a dot.
			out = utf8.AppendRune(out, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return out, len(text)
}

// firstColumns returns the start of text, with an ellipsis if more follows.
func firstColumns(text string) string {
	rest, state := text, -1
	for columns := 0; rest != "" && columns < columnsAfter; {
		var width int
		_, rest, width, state = uniseg.FirstGraphemeClusterInString(rest, state)
		columns += max(width, 1)
	}
	if strings.TrimSpace(rest) == "" {
		return text
	}
	return text[:len(text)-len(rest)] + "…"
}

// lastColumns returns the end of text, from the start of a word if it can, with an ellipsis if more comes before.
func lastColumns(text string) string {
	start := len(text)
	for columns := 0; start > 0 && columns < columnsBefore; {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		start, columns = start-size, columns+max(uniseg.StringWidth(string(r)), 1)
	}
	if strings.TrimSpace(text[:start]) == "" {
		return text
	}
	if space := strings.IndexFunc(text[start:], unicode.IsSpace); space >= 0 {
		start += space
	}
	return "…" + strings.TrimLeftFunc(text[start:], unicode.IsSpace)
}
