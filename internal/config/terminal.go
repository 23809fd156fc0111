package config

import (
	"cmp"
	"slices"
)

// The ways to notify the user that the agent needs attention.
const (
	NotifyBell    = "bell"
	NotifyDesktop = "desktop"
	NotifyOff     = "off"
)

// Terminal holds the settings of the TUI.
type Terminal struct {
	// Mouse, if false, leaves the mouse to the terminal's own selection. It is nil when not set.
	Mouse *bool `toml:"mouse"`
	// Notify is empty for NotifyBell.
	Notify string `toml:"notify"`
}

func (t Terminal) over(base Terminal) Terminal {
	return Terminal{Mouse: cmp.Or(t.Mouse, base.Mouse), Notify: cmp.Or(t.Notify, base.Notify)}
}

func (t Terminal) check() (key, problem string) {
	if !slices.Contains([]string{"", NotifyBell, NotifyDesktop, NotifyOff}, t.Notify) {
		return "notify", `must be "bell", "desktop" or "off"`
	}
	return "", ""
}
