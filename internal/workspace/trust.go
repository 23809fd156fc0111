package workspace

import (
	"fmt"
	"slices"

	"agent/internal/config"
	"agent/internal/policy"
)

// LoadConfig reads the config that applies in dir, or the user's alone if dir is
// empty, and checks every permission rule. It is for a caller that needs no Workspace.
func LoadConfig(dir string, env Env) (*config.Config, error) {
	c, err := config.Load(env.Get, dir)
	if err != nil {
		return nil, invalid("%w", err)
	}
	rules, err := c.Rules()
	if err != nil {
		return nil, invalid("%w", err)
	}
	for _, rule := range rules {
		if _, err := policy.New([]string{rule.Text}, nil); err != nil {
			return nil, invalid("%s: %w", rule.Origin, err)
		}
	}
	return c, nil
}

// CheckFile looks for mistakes in the workspace's own config file, which must exist.
// A file with a mistake must not be trusted, because every command would then fail.
func CheckFile(c *config.Config) error {
	permissions, profiles, err := c.CheckWorkspace()
	if err != nil {
		return invalid("%w", err)
	}
	_, err = policy.New(slices.Concat(permissions.Allow, permissions.Deny), nil)
	if err == nil {
		_, err = policy.NewProfiles(profiles)
	}
	if err != nil {
		return invalid("%s: %w", c.Workspace.Path, err)
	}
	return nil
}

// TrustWarning says why the workspace's own config file is ignored. It returns ""
// if the file is trusted or does not exist.
func TrustWarning(c *config.Config) string {
	file := c.Workspace
	if file == nil || file.Trusted {
		return ""
	}
	if err := CheckFile(c); err != nil {
		return fmt.Sprintf("The workspace's config is left out until it is mended and given `agent trust`: %v", err)
	}
	why := "is not trusted"
	if file.Changed {
		why = "has changed since you trusted it"
	}
	return fmt.Sprintf("%s %s, so it is left out: see `agent trust`", file.Path, why)
}
