package cmd

import (
	"cmp"
	"context"
	"strings"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/policy"
	"agent/internal/transcript"
)

// agent returns what a new session runs with. It is resolved on demand, since
// much works without a model.
func (a *app) agent() (*harness.Agent, error) { return a.agentFor(a.flags) }

func (a *app) agentFor(setting transcript.Setting) (*harness.Agent, error) {
	a.store.Conceal(a.config.Keys()) // another terminal may have stored one since
	if known, ok := a.agents.Load(setting); ok {
		return known.(*harness.Agent), nil
	}
	chosen, err := a.choose(setting)
	if err != nil {
		return nil, usage(err)
	}
	agent := a.base
	agent.Profile = chosen.profile
	if err := a.chooseModel(&agent, chosen.model, chosen.effort); err != nil {
		return nil, usage(err)
	}
	if chosen.profile.UsesMCP() {
		a.mcp()
	}
	a.agents.Store(setting, &agent)
	return &agent, nil
}

// installation is what no broad rule may let the model edit.
func (a *app) installation() policy.Installation {
	installation := policy.Installation{Folders: a.config.Folders()}
	for _, server := range a.config.MCP {
		installation.Commands = append(installation.Commands, server.Command)
	}
	for _, connector := range a.config.Connectors {
		installation.Commands = append(installation.Commands, connector.Command)
	}
	for _, route := range a.config.Guest.Routes {
		installation.Commands = append(installation.Commands, route.Command)
	}
	return installation
}

// reviewImport tells the user what a backup, which anyone may have made, brings along.
func (g *globals) reviewImport(ctx context.Context, a *app, id string) error {
	setting, grants, err := a.host.ReviewImport(ctx, id)
	if setting != (transcript.Setting{}) {
		g.note("The session has a setting of its own. %s", setting.Notice())
	}
	if len(grants) > 0 {
		g.note("It allows these without asking, until you remove them in /permissions: %s", strings.Join(grants, ", "))
	}
	return err
}

// choice is what a setting and its profile decide. An empty model or effort is left to the config.
type choice struct {
	profile       policy.Profile
	model, effort string
}

func (a *app) choose(setting transcript.Setting) (choice, error) {
	setting.Effort = config.CleanEffort(setting.Effort)
	if setting.Effort == config.DefaultEffort {
		setting.Effort = ""
	}
	if err := config.CheckEffort(setting.Effort); err != nil {
		return choice{}, err
	}
	profile, err := a.profiles.Find(cmp.Or(setting.Profile, a.config.Profile))
	if setting.Profile != "" || a.config.Origin("model") != "AGENT_MODEL" { // the environment beats what the config alone chose
		setting.Model = cmp.Or(setting.Model, profile.Model)
	}
	return choice{profile, setting.Model, cmp.Or(setting.Effort, profile.Effort)}, err
}
