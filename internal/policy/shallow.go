package policy

import (
	"errors"
	"io"
	"runtime"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrames has room for some hundreds of levels of nesting, or for a list or a
// pipeline of 2,000 commands, each of which is a level of the tree.
const maxFrames = 4000

var errTooDeep = errors.New("the script is nested too deeply")

// shallow stops a parser that has recursed too deeply. The shell parser has no
// such bound, and takes kilobytes of stack for each open parenthesis.
type shallow struct{ source io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.source.Read(p)
}

// walk visits the nodes of a tree, and reports whether none was too deep for that.
func walk(root syntax.Node, visit func(syntax.Node)) (whole bool) {
	depth, whole := 0, true
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		if whole = whole && depth < maxFrames; whole {
			depth++
			visit(node)
		}
		return whole
	})
	return whole
}
