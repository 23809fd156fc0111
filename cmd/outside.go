package cmd

import (
	"context"
	"fmt"

	"agent/companion/guest"
	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// visitorRounds bounds a turn that nobody may be watching.
const visitorRounds = 25

// connectors returns those that can be reached now.
func (a *app) connectors(ctx context.Context) (all []channel.Connector) {
	if web := a.guest.Connector(ctx); web != nil {
		all = append(all, web)
	}
	return append(all, a.programs.Connectors(ctx)...)
}

// connectorProblems become notices in the user's next run.
func (a *app) connectorProblems() []error {
	problems := a.programs.Problems()
	if failure := a.guestFailure.Swap(nil); failure != nil {
		problems = append(problems, fmt.Errorf("the guest chat failed a visitor: %w", *failure))
	}
	return problems
}

// outsideAgent returns what the config has answer a conversation.
func (a *app) outsideAgent(address channel.Address) (*harness.Agent, error) {
	if address.Connector == guest.Name {
		name, _, _ := guest.Split(address.Conversation)
		route, err := a.route(name)
		if err != nil {
			return nil, err
		}
		return a.answerer(route)
	}
	for _, connector := range a.config.Connectors {
		if connector.Name == address.Connector {
			return a.answerer(config.Target{Profile: connector.Profile})
		}
	}
	return nil, wire.Errorf(wire.NotFound, "the config has no connector %.80q", address.Connector)
}

// forgetVisitor deletes what a guest could replay of a session, which may be another workspace's.
func (a *app) forgetVisitor(ctx context.Context, info store.Info) error {
	if info.Connector != guest.Name {
		return nil
	}
	chat := a.guest
	if info.Workspace != a.store.Workspace() {
		chat = guest.New(guest.Options{Store: store.New(a.config.DataDir, info.Workspace)})
	}
	return chat.Forget(ctx, info.Conversation)
}

func (a *app) route(name string) (config.Target, error) {
	route, ok := a.config.Guest.Routes[name]
	if !ok {
		return route, wire.Errorf(wire.NotFound, "the config has no guest route %.80q", name)
	}
	return route, nil
}

// answerer takes from the command line only the model and the effort, and those
// only if the profile names none. What the user chooses later has no part in it.
func (a *app) answerer(target config.Target) (*harness.Agent, error) {
	if target.Command != nil {
		agent := a.base
		agent.Command = target.Command
		return &agent, nil
	}
	own := a.config.Profiles[target.Profile]
	return a.visitorsAgent(transcript.Setting{Profile: target.Profile, Model: own.Model, Effort: own.Effort}.Over(a.flags))
}

func (a *app) visitorsAgent(setting transcript.Setting) (*harness.Agent, error) {
	shared, err := a.agentFor(setting)
	if err != nil {
		return nil, err
	}
	agent := *shared
	agent.MaxRounds, agent.Yes, agent.Switch = visitorRounds, false, a.visitorsAgent
	return &agent, nil
}
