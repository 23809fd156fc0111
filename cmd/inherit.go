package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/model/catalogue"
)

// offerInherit offers to read other agents' set-up in the home folder, at a first run that already has a model,
// such as from a key in the environment. With no model, the set-up screen makes the offer.
func (inv *invocation) offerInherit(ctx context.Context, c *config.Config) error {
	agents := c.Inheritable()
	if len(agents) == 0 {
		return nil
	}
	if _, err := os.Stat(filepath.Join(c.DataDir, "sessions")); err == nil {
		return nil
	}
	if _, err := catalogue.Resolve(c, inv.setting.Model); errors.Is(err, config.ErrNoModel) {
		return nil
	}
	inv.Note("Found %s.", describeInheritable(c))
	inv.Note("agent can use the instructions, commands, skills, MCP servers, permissions and hooks there, as they are.")
	answer, err := inv.Ask(ctx, "Inherit them? [Y/n]")
	if err != nil { // With no answer, the offer is made again.
		return ctx.Err()
	}
	if answer != "" && !console.IsYes(answer) {
		agents = nil
	}
	return c.RememberInherit(agents)
}

// describeInheritable names the set-ups that could be inherited. It is empty if there are none.
func describeInheritable(c *config.Config) string {
	var found []string
	for _, agent := range c.Inheritable() {
		folder := c.AgentFolder(agent)
		if filepath.Dir(folder) == c.Home() {
			folder = "~/" + filepath.Base(folder)
		}
		found = append(found, fmt.Sprintf("%s's set-up in %s", map[string]string{config.Claude: "Claude Code", config.Codex: "Codex"}[agent], folder))
	}
	return strings.Join(found, " and ")
}
