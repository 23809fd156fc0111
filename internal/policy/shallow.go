package policy

import (
	"errors"
	"io"
	"runtime"
)

const maxFrames = 100_000

// shallow stops a parser that has recursed too deeply. The shell parser has no
// such bound, and takes kilobytes of stack for each open parenthesis.
type shallow struct{ source io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("the script is nested too deeply")
	}
	return s.source.Read(p)
}
