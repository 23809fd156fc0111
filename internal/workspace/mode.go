package workspace

import (
	"strings"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/internal/session"
)

// Permissions are the flags that say what a session may do.
type Permissions struct {
	// Mode is one of config.Modes, or empty.
	Mode string
	// Allow and Deny add rules to those of the config.
	Allow, Deny []string
	// AddDirs count as a part of the workspace. They are as Resolve returns them.
	AddDirs []string
	// Yes approves every call that no rule denies.
	Yes bool
}

// Given reports whether any of the flags is set.
func (p Permissions) Given() bool {
	return p.Mode != "" || p.Yes || len(p.Allow)+len(p.Deny)+len(p.AddDirs) > 0
}

// check reports a mistake in the flags.
func (p Permissions) check() error {
	if err := config.CheckMode(config.CleanMode(p.Mode)); err != nil {
		return invalid("--mode %w", err)
	}
	if _, err := policy.New(p.Allow, nil); err != nil {
		return invalid("--allow: %w", err)
	}
	if _, err := policy.New(nil, p.Deny); err != nil {
		return invalid("--deny: %w", err)
	}
	return nil
}

// modeNamed converts a mode's name from the spelling of the config to that of the journal.
func modeNamed(name string) session.Mode {
	return session.Mode(strings.ReplaceAll(config.CleanMode(name), "-", "_"))
}

// FlagMode returns the command line's mode, or "".
func (w *Workspace) FlagMode() session.Mode { return modeNamed(w.Permissions.Mode) }

// ConfigMode returns the config's mode, or "".
func (w *Workspace) ConfigMode() session.Mode { return modeNamed(w.Config.Mode) }

// RememberedMode returns the mode that was saved for the workspace, or "".
func (w *Workspace) RememberedMode() session.Mode { return modeNamed(w.Config.RememberedMode()) }

// RememberMode saves a mode for the workspace. An empty mode forgets the saved one.
func (w *Workspace) RememberMode(mode session.Mode) error { return w.Config.RememberMode(string(mode)) }

// CheckMode fails if the command line or the config asks for auto mode on a machine that has no sandbox.
func (w *Workspace) CheckMode() error {
	mode, origin := w.FlagMode(), "--mode"
	if mode == "" {
		mode = w.ConfigMode()
	}
	if mode != session.Auto {
		return nil
	}
	if w.FlagMode() == "" {
		origin = w.Config.Origin("mode")
	}
	if err := w.Sandboxes.CheckAuto(); err != nil {
		return invalid("%s: %w", origin, err)
	}
	return nil
}
