package policy

import (
	"errors"
	"io"
	"runtime"
)

// maxFrames has room for some hundreds of levels of nesting.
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
