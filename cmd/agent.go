package cmd

import (
	"cmp"
	"os"

	"agent/internal/config"
	"agent/internal/harness"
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
	effort := setting.Effort
	if effort == config.DefaultEffort {
		effort = ""
	}
	if err := config.CheckEffort(effort); err != nil {
		return nil, usage(err)
	}
	profile, err := a.profiles.Find(cmp.Or(setting.Profile, a.config.Profile))
	if err != nil {
		return nil, usage(err)
	}
	model := setting.Model
	if setting.Profile != "" || os.Getenv("AGENT_MODEL") == "" { // the environment beats what the config alone chose
		model = cmp.Or(model, profile.Model)
	}
	agent := a.base
	agent.Profile = profile
	if err := a.chooseModel(&agent, model, cmp.Or(effort, profile.Effort)); err != nil {
		return nil, usage(err)
	}
	if profile.UsesMCP() {
		a.mcp()
	}
	a.agents.Store(setting, &agent)
	return &agent, nil
}
