package config

// Profile is a [profiles.NAME] table.
type Profile struct {
	// Description tells a model what to give a subagent of this profile.
	Description  string `toml:"description"`
	Instructions string `toml:"instructions"`
	Model        string `toml:"model"`
	Effort       string `toml:"effort"`
	// Tools are the names of the tools, in which * stands for anything. Nil is every tool.
	Tools []string `toml:"tools"`
	// Project, if false, leaves out the workspace's path, instructions and skills.
	Project *bool `toml:"project"`
}

func (p Profile) check(name string) (key []string, problem string) {
	if !matches(`^[\w-]+$`, name) {
		return nil, "must have a name of letters, digits, - and _"
	}
	return checkChoice(p.Model, p.Effort)
}
