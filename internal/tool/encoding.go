package tool

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// encodingKind is what can be told about a file's encoding from its bytes.
type encodingKind int

const (
	// unicodeText has a byte order mark, or is UTF-8 apart from some stray bytes.
	unicodeText encodingKind = iota
	// latin1Text is ASCII with accented letters of one byte in its words.
	latin1Text
	// unknownText may be in Shift-JIS, GBK, Big5, Windows-1251 or any other encoding.
	// No tool guesses which, so only its ASCII can be changed.
	unknownText
)

const convertAdvice = "convert it with shell and iconv, if you know its encoding"

// notUTF8Note precedes the lines that read shows of a file that is not UTF-8.
const notUTF8Note = "[This file is not UTF-8. Its other bytes are shown as Windows-1252, which is wrong for any other encoding: " + convertAdvice + ".]\n"

var errUnknownEncoding = errors.New("the file is not UTF-8 and its encoding is unknown, so only ASCII can be written to it; " + convertAdvice)

func (d document) encoding() encodingKind {
	if d.start > 0 || utf8.Valid(d.data) {
		return unicodeText
	}
	var valid, invalid, run, longestRun int
	var accented bool
	for at := 0; at < len(d.data); {
		_, size := utf8.DecodeRune(d.data[at:])
		switch b := d.data[at]; {
		case b < utf8.RuneSelf:
			run = 0
		case size > 1:
			valid++
		default:
			invalid++
			run++
			longestRun = max(longestRun, run)
			accented = accented || b >= 0xC0 && at > 0 && isASCIILetter(d.data[at-1])
		}
		at += size
	}
	switch {
	case valid == 0 && accented && longestRun <= 2:
		return latin1Text
	case valid >= invalid && !isDoubleByte(d.data): // Some of GBK's characters happen to be valid UTF-8.
		return unicodeText
	}
	return unknownText
}

func isASCIILetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// isDoubleByte reports whether every byte beyond ASCII is part of a pair.
func isDoubleByte(data []byte) bool {
	for len(data) > 0 {
		size := doubleByteSize(data)
		if size == 1 && data[0] >= utf8.RuneSelf {
			return false
		}
		data = data[size:]
	}
	return true
}

// doubleByteSize is the length of the first character of data in GBK, GB18030, Big5
// and the EUC encodings. Its later bytes may look like ASCII.
func doubleByteSize(data []byte) int {
	isLead := func(b byte) bool { return 0x81 <= b && b <= 0xFE }
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	switch {
	case len(data) < 2 || !isLead(data[0]):
		return 1
	case 0x40 <= data[1] && data[1] <= 0xFE && data[1] != 0x7F:
		return 2
	case len(data) >= 4 && isDigit(data[1]) && isLead(data[2]) && isDigit(data[3]):
		return 4
	}
	return 1
}

// shiftJISSize is doubleByteSize for Shift-JIS, whose narrow katakana take one byte.
func shiftJISSize(data []byte) int {
	if 0xA0 <= data[0] && data[0] <= 0xDF {
		return 1
	}
	return min(doubleByteSize(data), 2)
}

// checkCharacters refuses replacements that would cut through a character if the file
// were in a multi-byte encoding. In Shift-JIS, the second byte of 表 is a backslash.
func (d document) checkCharacters(text string, found []replacement) error {
	kind := d.encoding()
	if kind == unicodeText {
		return nil
	}
	// Each replacement has two cuts in the file, at its start and at its end.
	var cuts []int
	at, seen := d.start, 0
	for _, r := range found {
		if kind == unknownText { // In Latin-1, a change to one letter of a whole word is safe.
			r = r.narrowed(text)
		}
		from := d.skip(at, r.start-seen)
		at, seen = d.skip(from, r.end-r.start), r.end
		cuts = append(cuts, from, at)
	}
	for _, size := range []func([]byte) int{doubleByteSize, shiftJISSize} {
		at := 0
		split := slices.IndexFunc(cuts, func(cut int) bool {
			for at < cut {
				at += size(d.data[at:])
			}
			return at > cut
		})
		if split >= 0 {
			return fmt.Errorf("the file is not UTF-8, and in an encoding such as Shift-JIS, GBK or Big5 the match in %s is part of another character, which the edit would corrupt; "+
				"give more of the ASCII text around each place that you mean, or %s", describeMatches(text, found[split/2:][:1]), convertAdvice)
		}
	}
	return nil
}

// checkAddition refuses an edit that adds text other than ASCII to a file whose encoding is unknown.
func (d document) checkAddition(edit textEdit) error {
	added := replacement{0, len(edit.Old), edit.New}.narrowed(edit.Old).text
	if !isASCII(added) && !d.binary() && d.encoding() == unknownText {
		return errUnknownEncoding
	}
	return nil
}

// rewrite encodes content with the document's encoding, byte order mark and line ends. kept names those of the
// three that made the bytes differ from content.
func (d document) rewrite(content string) (data []byte, kept []string, err error) {
	if d.binary() {
		return []byte(content), nil, nil
	}
	kind := d.encoding()
	switch {
	case d.utf16 != nil:
		kept = append(kept, "UTF-16")
	case d.start > 0:
		kept = append(kept, "byte order mark")
	case kind == unknownText && !isASCII(content):
		return nil, nil, errUnknownEncoding
	case kind == latin1Text && !isASCII(content):
		kept = append(kept, "Latin-1 encoding")
	}
	if d.start > 0 {
		content = strings.TrimPrefix(content, utf8BOM)
	}
	if old := d.verbatim(); 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") && strings.Contains(content, "\n") {
		content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\n", "\r\n")
		kept = append(kept, "CRLF line ends")
	}
	data, err = d.encode(slices.Clone(d.data[:d.start]), content, kind == latin1Text)
	return data, kept, err
}
