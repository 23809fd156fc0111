//go:build !unix

package terminal

import "errors"

// StopProcess fails, because this system has no job control.
func StopProcess() error { return errors.New("this system cannot suspend a program") }
