package mdext

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// longestPath bounds how many bytes around a character are examined to tell whether it is part of a path.
const longestPath = 260

// backslashParser keeps a backslash that is part of a Windows path or of a regular
// expression, and so does not escape the character after it.
type backslashParser struct{}

// Trigger includes the colon, to catch C:\ at the end of a line: goldmark never passes a line's final backslash to a
// parser.
func (backslashParser) Trigger() []byte { return []byte{'\\', ':'} }

func (backslashParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	source, n := block.Source(), 0
	switch {
	case line[0] == ':' && startsDrive(source, segment.Start):
		n = len(`:\`)
	case line[0] == '\\' && at(line, 1) != '|' && inPath(source, segment.Start): // A table's cell needs its \|.
		n = 1
	default:
		return nil
	}
	// goldmark would take a backslash at the end of the line for a line break, so consume the path's last name and that
	// backslash now.
	name := n
	for name < len(line) && (util.IsAlphaNumeric(line[name]) || line[name] >= 0x80 || bytes.IndexByte([]byte(".-_"), line[name]) >= 0) {
		name++
	}
	if at(line, name) == '\\' && at(line, name+1) == '\n' {
		n = name + 1
	}
	block.Advance(n)
	kept := ast.NewString(line[:n])
	kept.SetRaw(true)
	return kept
}

// startsDrive reports whether the colon at i is that of C:\.
func startsDrive(source []byte, i int) bool {
	return i >= 0 && at(source, i+1) == '\\' && isLetter(at(source, i-1)) && !util.IsAlphaNumeric(at(source, i-2))
}

// inPath reports whether the word around the backslash at i looks like a path or a regular expression.
func inPath(source []byte, i int) bool {
	before, after := source[max(0, i-longestPath):i], source[i:min(len(source), i+longestPath)]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	if util.IsAlphaNumeric(at(source, i-1)) {
		// A path from a drive may have spaces in it.
		if colon := bytes.LastIndex(before, []byte(`:\`)); startsDrive(before, colon) {
			return true
		}
		// dir\*.txt and dir\.git
		if name := bytes.TrimLeft(after[1:], "*"); at(name, 0) == '.' && isLetter(at(name, 1)) {
			return true
		}
	}
	if end := bytes.IndexAny(after, " \t\n"); end >= 0 {
		after = after[:end]
	}
	word := source[i-len(before)+bytes.LastIndexAny(before, " \t")+1 : i+len(after)]
	if bytes.HasPrefix(word, []byte(`.\`)) || bytes.HasPrefix(word, []byte(`..\`)) {
		return true
	}
	for j, b := range word {
		// A backslash before a letter escapes nothing, unless it is itself escaped, as in dir\\name.
		escaped := at(word, j-1) == '\\' && util.IsAlphaNumeric(at(word, j-2))
		if b == '\\' && !escaped && (util.IsAlphaNumeric(at(word, j+1)) || at(word, j+1) >= 0x80) {
			return true
		}
	}
	return false
}
