package mdext

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// isSpecialName reports whether a word between double underscores is a name, as in
// __add__. Any other word there is bold.
func isSpecialName(word string) bool {
	return word == strings.ToLower(word) || word == "FILE" || word == "LINE"
}

// delimiterParser reads a run of *, _ or ~. It lets CommonMark pair two runs only if they do not look like part of a
// path, a glob or a formula.
type delimiterParser struct{}

func (delimiterParser) Trigger() []byte { return []byte{'*', '_', '~'} }

func (delimiterParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	r := &run{mark: line[0], before: block.Source()[:segment.Start], after: bytes.TrimLeft(line, string(line[:1]))}
	r.length = len(line) - len(r.after)
	if n := r.literalLength(); n > 0 {
		block.Advance(n)
		return ast.NewTextSegment(segment.WithStop(segment.Start + n))
	}
	delimiter := parser.ScanDelimiter(line, block.PrecendingCharacter(), 1, r)
	delimiter.CanOpen = delimiter.CanOpen && r.mayOpen()
	delimiter.CanClose = delimiter.CanClose && r.mayClose()
	delimiter.Segment = segment.WithStop(segment.Start + r.length)
	block.Advance(r.length)
	pc.PushDelimiter(delimiter)
	return delimiter
}

// run is a sequence of one mark (*, _ or ~), with the text around it. It implements parser.DelimiterProcessor.
type run struct {
	mark          byte
	length        int
	before, after []byte
}

func (r *run) previous() byte { return at(r.before, len(r.before)-1) }

func (r *run) next() byte { return at(r.after, 0) }

// continuesWord reports whether the run follows a name, an operand or a part of a path.
func (r *run) continuesWord() bool {
	b := r.previous()
	afterOneStar := b == '*' && at(r.before, len(r.before)-2) != '*'
	return util.IsAlphaNumeric(b) || strings.IndexByte(`/\.)]}-=`, b) >= 0 || afterOneStar || b == '_' && r.length == 1
}

// startsPathRest reports whether text goes on with a path, or with a call's arguments.
func startsPathRest(text []byte) bool {
	if at(text, 0) == '.' {
		return util.IsAlphaNumeric(at(text, 1)) || at(text, 1) == '{' || at(text, 1) == '['
	}
	return strings.IndexByte(`/\(`, at(text, 0)) >= 0
}

// literalLength returns how many bytes, from the start of the run, are certainly plain text.
func (r *run) literalLength() int {
	switch {
	case r.mark == '~' && r.length != 2:
		return r.length
	case r.mark != '_' || !util.IsAlphaNumeric(r.next()):
		return 0
	}
	// An identifier is taken whole, so that its last underscores close nothing.
	n := 0
	for util.IsAlphaNumeric(at(r.after, n)) || at(r.after, n) == '_' {
		n++
	}
	name, rest := r.after[:n], r.after[n:]
	inner, isDunder := bytes.CutSuffix(name, []byte("__"))
	switch {
	case name[n-1] != '_', util.IsAlphaNumeric(r.previous()): // _snake_case_ ends with its closing mark.
		return 0
	case r.continuesWord(), startsPathRest(rest), isDunder && r.length == 2 && isSpecialName(string(inner)):
		return r.length + n
	}
	return 0
}

func (r *run) mayOpen() bool {
	isQuoted := r.next() == r.previous() && (r.next() == '"' || r.next() == '\'')
	switch {
	case isQuoted, strings.IndexByte(")]},;", r.next()) >= 0: // "*" and COUNT(*)
		return false
	case r.mark == '~':
		return r.next() != '/'
	case r.mark == '_':
		return !r.continuesWord()
	case r.length == 1:
		startsGlob := strings.IndexByte(`/\-_?.`, r.next()) >= 0 && !bytes.HasPrefix(r.after, []byte(".."))
		return !r.continuesWord() && !startsGlob || joinsProse(r.before) && startsEmphasizedWords(r.after)
	case util.IsAlphaNumeric(r.previous()), r.previous() == ')', r.previous() == ']':
		// x**2 and a**b are powers, but un**believ**able is bold.
		return isLetter(r.next()) && isLetter(at(r.after, 1)) && !isPower(r.after) || r.next() >= 0x80
	case r.continuesWord():
		// **yes**/**no** is bold twice, but src/**/a and "src/**" are globs.
		return util.IsAlphaNumeric(r.next()) || r.next() >= 0x80 || r.next() == '`' || r.next() == '['
	}
	return true
}

// isPower reports whether the ** before text is an exponent, because the word that follows has no closing **.
func isPower(text []byte) bool {
	word, _, _ := bytes.Cut(text[:min(len(text), longestPath)], []byte(" "))
	return !bytes.Contains(word, []byte("**"))
}

func (r *run) mayClose() bool {
	endsFolder := r.previous() == '/' || r.previous() == '\\'
	switch {
	case r.mark == '~':
		return true
	case r.mark == '_':
		return !startsPathRest(r.after)
	case r.length == 1:
		rest, hasAlternative := bytes.CutPrefix(r.after, []byte("/*"))
		return !endsFolder && !util.IsAlphaNumeric(r.next()) && (!startsPathRest(r.after) || hasAlternative && startsEmphasizedWords(rest))
	}
	isExponent := util.IsNumeric(r.next()) && (util.IsAlphaNumeric(r.previous()) || r.previous() == ')')
	return !isExponent && (!endsFolder || r.next() != r.previous())
}

func (r *run) IsDelimiter(b byte) bool { return b == r.mark }

// CanOpenCloser is called on the opening run.
func (r *run) CanOpenCloser(_, closer *parser.Delimiter) bool {
	end, ours := closer.Processor.(*run)
	switch {
	case !ours || end.mark != r.mark:
		return false
	case r.next() == '/' && r.mark == '*' && (end.previous() == '/' || at(r.after, 1) == '*'): // **/vendor/** and **/*.go
		return false
	}
	// Three marks are two runs that touch, as in **bold *and italic***.
	return r.length == end.length || max(r.length, end.length) >= 3
}

func (r *run) OnMatch(consumes int) ast.Node {
	if r.mark == '~' {
		return gfm.NewStrikethrough()
	}
	return ast.NewEmphasis(consumes)
}

// A star after a hyphen or a slash is usually part of a glob. It counts as emphasis only with plain words on both
// sides, as in well-*known* and *this*/*that*.

const plainWords = `[\pL\pN]([\pL\pN\pM' -]*[\pL\pN\pM])?`

var (
	proseBefore     = lazyRegexp(`(^|[\s("|])((\pL+-)+|(\*` + plainWords + `\*/)+)$`)
	emphasizedWords = lazyRegexp(`^` + plainWords + `\*(/\*` + plainWords + `\*)*($|[\s,;:!?)"|]|\.($|[\s)"]))`)
)

// longestCompound bounds how many bytes on each side of a star are examined.
const longestCompound = 80

// joinsProse reports whether text ends as "well-" or "*this*/" does.
func joinsProse(text []byte) bool {
	joins := bytes.HasSuffix(text, []byte("-")) || bytes.HasSuffix(text, []byte("*/"))
	return joins && proseBefore().Match(text[max(len(text)-longestCompound, 0):])
}

// startsEmphasizedWords reports whether text, which follows a star, goes on as "known*" or "this*/*that*" does.
func startsEmphasizedWords(text []byte) bool {
	return emphasizedWords().Match(text[:min(len(text), longestCompound)])
}
