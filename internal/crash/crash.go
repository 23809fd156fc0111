// Package crash gives the terminal back before a panic ends the process.
//
// A panic runs the deferred calls of its own goroutine alone, so it would leave the
// terminal raw, and its trace on a screen that is about to be lost. A goroutine that
// nothing else recovers, and that does more than wait or copy, defers Guard.
package crash

import "sync/atomic"

var restore atomic.Pointer[func()]

// First has Guard call f, in the place of any earlier one. Nil is none.
func First(f func()) { restore.Store(&f) }

// Guard, when deferred, calls First's function if the goroutine is panicking, and
// lets the panic go on.
func Guard() {
	cause := recover()
	if cause == nil {
		return
	}
	if f := restore.Load(); f != nil && *f != nil {
		(*f)()
	}
	panic(cause)
}
