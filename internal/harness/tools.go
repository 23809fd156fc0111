package harness

import (
	"context"
	"slices"

	"agent/internal/channel"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// offers reports whether a tool is in the run's profile and in that of each of its parents.
func (r *run) offers(name string) bool {
	return r.Profile.Offers(name) && (r.parent == nil || r.parent.offers(name))
}

// buildTools gives the run its built-in tools.
func (r *run) buildTools(ctx context.Context) error {
	channels, err := r.bindChannels(ctx)
	if err != nil {
		return err
	}
	env := r.toolEnv()
	env.Channels, env.Ask, env.AsksOnChannels = channels, r.Ask, r.offers("channel_send")
	if !r.Scope.HideUserState {
		env.AskForServer = r.Ask
	}
	env.Shows = env.AsksOnChannels && channels.Has(transcript.WebChannel)
	if r.depth < maxDepth {
		env.Delegate, env.Profiles = r.delegate, r.Profiles
	}
	if r.offers("read") {
		env.LastSeen, env.PartsSeen = r.history.lastSeen, r.history.partsSeen
	}
	if r.Browser != nil && r.offers("screenshot") {
		env.Browser, _ = r.Browser() // `agent doctor` says why there is none.
		env.AddedFolders = r.AddedFolders
	}
	var problems []error
	if r.seesProject() && r.offers("skill") {
		env.Skills, problems = r.project().Skills()
	}
	r.env, r.builtIn = env, r.offered(tool.BuiltIn(env))
	return r.warn(problems)
}

// bindChannels returns the channels that the run can reach, and warns of
// connectors that it cannot. A subagent reaches none.
func (r *run) bindChannels(ctx context.Context) (*channel.Dispatcher, error) {
	if r.parent != nil {
		return &channel.Dispatcher{}, nil
	}
	reach := channel.Reach{Terminal: r.Terminal, Only: r.Scope.Conversation}
	if r.Connectors != nil {
		reach.Connectors = r.Connectors(ctx)
		if r.ConnectorProblems != nil && !r.Scope.HideUserState && ctx.Err() == nil {
			if err := r.warn(r.ConnectorProblems()); err != nil {
				return nil, err
			}
		}
	}
	return channel.Bind(r.Workspace, r.Session, reach)
}

func (r *run) toolEnv() tool.Env {
	return tool.Env{
		Workspace: r.Workspace, Policy: r.shared.rules(), OutputDir: r.Session.OutputDir(), Images: r.Images, Jobs: r.Jobs, Keys: r.Session.Keys(),
		Environ: slices.Concat(r.Environ, r.hookExports(), []string{"AGENT_SESSION=" + r.Session.ID()}),
	}
}

// refreshTools adds the MCP servers' tools, which can change from one round to the next.
func (r *run) refreshTools(ctx context.Context) error {
	r.tools = r.builtIn
	if r.MCP == nil || !r.Profile.UsesMCP() {
		return nil
	}
	tools, problems := r.MCP(ctx, r.env)
	r.tools = slices.Concat(r.builtIn, r.offered(tools))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.warn(problems)
}

// offered returns those of tools that the model is offered. A subagent gets none that reaches a person.
func (r *run) offered(tools []tool.Tool) []tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool {
		return !r.offers(t.Name) || r.parent != nil && t.Effects.Has(tool.Sends)
	})
}

func (r *run) findTool(name string) (tool.Tool, bool) {
	at := slices.IndexFunc(r.tools, func(t tool.Tool) bool { return t.Name == name })
	if at < 0 {
		return tool.Tool{}, false
	}
	return r.tools[at], true
}

func (r *run) toolNames() []string {
	names := make([]string, len(r.tools))
	for i, t := range r.tools {
		names[i] = t.Name
	}
	return names
}
