//go:build !linux

package sandbox

import "agent/internal/sandbox/network"

// superviseMetadata has nothing to do on this system, whose mechanism governs a file's mode and times itself.
func superviseMetadata(*network.CommandOptions, method, layout) {}
