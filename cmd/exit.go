package cmd

import (
	"context"
	"errors"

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
