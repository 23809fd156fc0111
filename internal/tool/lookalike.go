package tool

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxLookalikeBytes bounds the old and new text of an edit that is compared character by character.
const maxLookalikeBytes = 64 << 10

// plainForm returns the ASCII character that models type for a typographic quote, dash or space.
func plainForm(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("‘’‚‛′ʼ", r):
		return '\''
	case strings.ContainsRune("“”„‟″«»", r):
		return '"'
	case strings.ContainsRune("‐‑‒–—―−", r):
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

// lookalikeMatch finds the edit's old text where the file differs from it only in its quotes, dashes or spaces.
// The replacement keeps the file's characters wherever the edit changes nothing. If nothing matches, it returns
// neither a match nor an error.
func lookalikeMatch(doc document, text string, edit textEdit) (found []replacement, how string, err error) {
	plain, old := strings.Map(plainForm, text), strings.Map(plainForm, edit.Old)
	matches := exactMatches(plain, old, "")
	if len(matches) == 0 {
		return nil, "", nil
	}
	// The two texts have the same number of characters, but not of bytes.
	start := runeOffset(text, utf8.RuneCountInString(plain[:matches[0].start]))
	actual := text[start:][:runeOffset(text[start:], utf8.RuneCountInString(old))]
	differences := listLookalikes(actual, edit.Old)
	if doc.encoding() != unicodeText { // What looks like a quote may be half of another character.
		return nil, "", fmt.Errorf("old_string is not in the file, which is not UTF-8; line %d reads as if it had %s", lineNumber(text, start), differences)
	}
	if len(matches) == 1 && !overlapsAnother(plain, old, matches) && len(edit.Old)+len(edit.New) <= maxLookalikeBytes {
		if replacing := carryOver(edit, actual); replacing != actual {
			return []replacement{{start, start + len(actual), replacing}}, ", where the file has " + differences, nil
		}
	}
	return nil, "", fmt.Errorf("old_string matches only with other quotes, dashes or spaces, in %s: the file has %s; copy it exactly", describeMatches(plain, matches), differences)
}

// carryOver applies the differences between the edit's old and new text to actual, the text in the file.
func carryOver(edit textEdit, actual string) string {
	var out strings.Builder
	at := 0 // in edit.Old
	advance := func(to int) string {
		n := runeOffset(actual, utf8.RuneCountInString(edit.Old[at:to]))
		passed := actual[:n]
		actual, at = actual[n:], to
		return passed
	}
	for _, change := range udiff.Strings(edit.Old, edit.New) {
		out.WriteString(advance(change.Start) + change.New)
		advance(change.End)
	}
	return out.String() + actual
}

// listLookalikes names the characters in which actual differs from written, as in `'–' (U+2013) for '-'`.
func listLookalikes(actual, written string) string {
	var pairs []string
	for _, have := range actual {
		wrote, size := utf8.DecodeRuneInString(written)
		written = written[size:]
		if have == wrote {
			continue
		}
		if pair := fmt.Sprintf("'%c' (%U) for '%c'", have, have, wrote); !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	return strings.Join(pairs, " and ")
}

// runeOffset is where character n of text starts, counted from zero, or else the length of text.
func runeOffset(text string, n int) int {
	for offset := range text {
		if n == 0 {
			return offset
		}
		n--
	}
	return len(text)
}
