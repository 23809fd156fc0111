package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/internal/setup"
	"agent/internal/worktree"
)

// LoadConfig reads the config that applies in dir, or the user's alone if dir is
// empty, and checks every permission rule. It is for a caller that needs no Workspace.
func LoadConfig(dir string, env Env) (*config.Config, error) {
	c, err := config.LoadFor(env.Get, ConfigFolder(dir, env), dir)
	if err != nil {
		return nil, invalid("%w", err)
	}
	c.DropInvalidRules(func(rule string) error {
		_, err := policy.New([]string{rule}, nil)
		return err
	})
	rules, err := c.Rules()
	if err != nil {
		return nil, invalid("%w", err)
	}
	for _, rule := range rules {
		parsed, err := policy.New([]string{rule.Text}, nil)
		if err == nil && rule.Ask {
			_, err = parsed.Asking([]string{rule.Text})
		}
		if err != nil {
			return nil, invalid("%s: %w", rule.Origin, err)
		}
	}
	return c, nil
}

// ConfigFolder returns the folder whose config, trust and saved rules apply in dir. For a worktree that is the
// user's own checkout, so the same rules hold there, whatever its branch has and whether or not git tracks them.
func ConfigFolder(dir string, env Env) string { return worktree.Origin(config.DataDir(env.Get), dir) }

// CheckFile looks for mistakes in the workspace's own config file, which must exist.
// A file with a mistake must not be trusted, because every command would then fail.
func CheckFile(c *config.Config) error {
	permissions, profiles, err := c.CheckWorkspace()
	if err != nil {
		return invalid("%w", err)
	}
	rules, err := policy.New(permissions.Allow, permissions.Deny)
	if err == nil {
		_, err = rules.Asking(permissions.Ask)
	}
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

// Warnings returns what the user is told of the set-up at the start: the files that wait for trust, and the
// mistakes in other agents' files.
func Warnings(c *config.Config) (warnings []string) {
	if warning := TrustWarning(c); warning != "" {
		warnings = append(warnings, warning)
	}
	for _, file := range c.Setup {
		why := "is not trusted"
		if file.Changed {
			why = "has changed since you trusted it"
		}
		if !file.Trusted && !file.Declined {
			warnings = append(warnings, fmt.Sprintf("%s %s, so what it grants or runs is left out: see `agent trust`", file.Path, why))
		}
	}
	for _, file := range c.Found {
		mistakes := slices.DeleteFunc(slices.Clone(file.Unused), func(part setup.Unused) bool { return !part.Warn })
		for i, part := range mistakes {
			if i == maxWarnings {
				warnings = append(warnings, fmt.Sprintf("%s has %d more parts that are left out: see `agent doctor`", file.Path, len(mistakes)-i))
				break
			}
			warnings = append(warnings, fmt.Sprintf("%s: %s is left out: %s", file.Path, cmp.Or(part.What, "the file"), part.Why))
		}
	}
	return warnings
}

// maxWarnings is how many of one file's mistakes are spelt out at the start.
const maxWarnings = 3
