package tui

import "agent/internal/policy"

// moded is the part of a Session that has a mode.
type moded interface {
	Mode() policy.Mode
	SetMode(policy.Mode)
}
