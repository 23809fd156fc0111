package config

// Terminal holds the settings of the TUI.
type Terminal struct{}
