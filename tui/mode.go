package tui

import (
	"agent/internal/policy"
	"agent/tui/styled"
)

// moded is the part of a Session that has a mode.
type moded interface {
	Mode() policy.Mode
	SetMode(policy.Mode)
}

// modeLabel names the mode in words, so that it needs no colour.
func modeLabel(mode policy.Mode) styled.Line {
	switch mode {
	case policy.AcceptingEdits:
		return styled.New("[accept edits]", styled.Yellow.Bold(true))
	case policy.Planning:
		return styled.New("[plan: read-only]", styled.Cyan.Bold(true))
	default:
		return styled.New("[ask]", styled.Dim)
	}
}
