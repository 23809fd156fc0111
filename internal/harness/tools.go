package harness

import (
	"context"
	"slices"

	"agent/internal/channel"
	"agent/internal/project"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// offers reports whether a tool is in the run's profile and in that of each of its parents.
func (r *run) offers(name string) bool {
	return r.Profile.Offers(name) && (r.parent == nil || r.parent.offers(name))
}

// buildTools gives the run its built-in tools. Their order is that of every request.
func (r *run) buildTools(ctx context.Context) error {
	r.env = r.toolEnv()
	var dispatcher *channel.Dispatcher
	if r.parent == nil { // A subagent neither sends to a person nor asks one.
		var err error
		dispatcher, err = r.bindChannels(ctx)
		if err != nil {
			return err
		}
		r.env.Shows = r.offers("channel_send") && dispatcher.Has(transcript.WebChannel)
	}
	if r.offers("read") {
		r.env.LastSeen, r.env.PartsSeen = r.history.lastSeen, r.history.partsSeen
	}
	var skills []project.Skill
	if r.seesProject() && r.offers("skill") {
		var problems []error
		skills, problems = r.project().Skills()
		if err := r.warn(problems); err != nil {
			return err
		}
	}
	for _, skill := range skills {
		r.env.SkillDirs = append(r.env.SkillDirs, skill.Dir)
	}

	tools := tool.Workspace(r.env)
	if dispatcher != nil {
		tools = append(tools, tool.Channels(r.env, dispatcher)...)
		tools = append(tools, tool.AskUser(r.Ask, dispatcher, r.offers("channel_send")))
	}
	tools = append(tools, tool.Job(r.env), tool.Fetch(r.env), tool.Todo())
	if r.depth() < maxDepth {
		tools = append(tools, tool.Task(r.env, r.Profiles, r.delegate))
	}
	if len(skills) > 0 {
		tools = append(tools, tool.Skill(r.env, skills))
	}
	r.builtIn = r.offered(tools)
	return nil
}

// bindChannels returns the channels that the run can reach, and warns of connectors that it cannot.
func (r *run) bindChannels(ctx context.Context) (*channel.Dispatcher, error) {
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
		Environ: append(slices.Clip(r.Environ), "AGENT_SESSION="+r.Session.ID()),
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

func (r *run) offered(tools []tool.Tool) []tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return !r.offers(t.Name) })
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
