package cmd

import (
	"fmt"
	"os"

	"agent/internal/config"
	"agent/internal/policy"
)

// loadConfig reads the settings for the workspace, or for none in a demo. Every
// rule in the result is valid.
func (g *globals) loadConfig(demo bool) (c *config.Config, err error) {
	var workspace string
	if !demo {
		if workspace, err = resolveFolder(g.workspace); err != nil {
			return nil, usage(err)
		}
	}
	if c, err = config.Load(os.Getenv, workspace); err != nil {
		return nil, usage(err)
	}
	rules, err := c.Rules()
	for _, rule := range rules {
		if _, err := policy.New([]string{rule.Text}, nil); err != nil {
			return nil, usage(fmt.Errorf("%s: %w", rule.Origin, err))
		}
	}
	return c, usage(err)
}
