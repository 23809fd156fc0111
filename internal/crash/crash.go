// Package crash restores the terminal before a panic ends the process.
//
// A panic runs only the deferred calls of its own goroutine. Without this package it would leave the
// terminal in raw mode, and print its trace on the alternate screen, where it is lost. Every goroutine
// that does more than wait or copy, and has no other recover, should defer Guard.
package crash

import "sync/atomic"

var restore atomic.Pointer[func()]

// First registers the function that Guard calls before a panic continues. It replaces any earlier one, and
// nil removes it.
func First(f func()) { restore.Store(&f) }

// Guard must be deferred. If the goroutine is panicking, Guard calls the function registered with First
// and then panics again.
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
