//go:build !unix

package tui

import "errors"

func stopJob() error { return errors.New("this system cannot suspend a program") }
