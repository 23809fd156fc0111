package cmd

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"agent/internal/host"
	"agent/internal/wire"
)

// The exit codes, besides 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitBlocked     = 3
	exitInterrupted = 130
)

// exitError is an error with its exit code.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// usage marks a mistake in the command line or the config.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, exitUsage}
}

// quiet reports whether err needs no message: the user has interrupted, has been
// told already, or has closed stdout, as `head` does.
func quiet(err error) bool {
	write, failed := errors.AsType[*fs.PathError](err)
	unread := failed && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE)
	return unread || errors.Is(err, context.Canceled) || err.Error() == ""
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	switch host.Explain(err).Code {
	case wire.BadRequest, wire.NotFound, wire.Conflict, wire.TooLarge, wire.Unsupported:
		return exitUsage
	default:
		return exitFailed
	}
}
