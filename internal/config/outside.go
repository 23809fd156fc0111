package config

// Target is what answers a conversation from outside: a profile, or a command.
type Target struct {
	Profile string   `toml:"profile"`
	Command []string `toml:"command"`
}

// Guest is the [guest] table.
type Guest struct {
	Routes map[string]Target `toml:"routes"`
}

// Connector is a [connectors.NAME] table.
type Connector struct {
	Name    string
	Command []string
}
