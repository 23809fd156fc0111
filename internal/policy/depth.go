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

// depthLimitedReader fails once its caller's stack is too deep, which stops the shell parser. The parser has no limit
// of its own, and takes kilobytes of stack for each open parenthesis.
type depthLimitedReader struct{ source io.Reader }

func (s depthLimitedReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.source.Read(p)
}

// walk visits the nodes of a tree, and reports false if it stopped because the tree is too deep.
func walk(root syntax.Node, visit func(syntax.Node)) (whole bool) {
	depth, whole := 0, true
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		whole = whole && depth < maxFrames
		if whole {
			depth++
			visit(node)
		}
		return whole
	})
	return whole
}
