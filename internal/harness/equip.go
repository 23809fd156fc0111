package harness

import (
	"context"
	"slices"
	"strings"

	"agent/internal/channel"
	"agent/internal/project"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// offers reports whether the run has a tool. A subagent has none that its parent
// lacks, and none that reaches the user.
func (r *run) offers(name string) bool {
	switch {
	case !r.Profile.Offers(name):
		return false
	case r.parent == nil:
		return true
	case strings.HasPrefix(name, "channel_"), name == "ask_user", name == "task" && r.depth() >= maxDepth:
		return false
	}
	return r.parent.offers(name)
}

// equip gives the run its built-in tools and its system prompt.
func (r *run) equip(ctx context.Context) error {
	var connectors []channel.Connector
	if r.Connectors != nil && r.parent == nil {
		connectors = r.Connectors(ctx)
		if r.ConnectorProblems != nil && !r.Scope.HideUserState && ctx.Err() == nil {
			if err := r.warn(r.ConnectorProblems()); err != nil {
				return err
			}
		}
	}
	dispatcher, err := channel.Bind(r.Workspace, r.Session, channel.Reach{Terminal: r.Terminal, Connectors: connectors, Only: r.Scope.Conversation})
	if err != nil {
		return err
	}
	r.env = r.toolEnv()
	r.env.Shows = r.offers("channel_send") && dispatcher.Has(transcript.WebChannel)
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
	tools := slices.Concat(tool.Workspace(r.env), tool.Channels(r.env, dispatcher), []tool.Tool{
		tool.AskUser(r.Ask, dispatcher, r.offers("channel_send")), tool.Job(r.env), tool.Fetch(r.env), tool.Todo(), tool.Task(r.env, r.Profiles, r.delegate),
	})
	if len(skills) > 0 {
		tools = append(tools, tool.Skill(r.env, skills))
	}
	r.builtIn = r.offered(tools)
	r.system, err = r.systemPrompt()
	return err
}

func (r *run) toolEnv() tool.Env {
	return tool.Env{
		Workspace: r.Workspace, Policy: r.team.rules(), OutputDir: r.Session.OutputDir(), Images: r.Images, Jobs: r.Jobs, Keys: r.Session.Keys(),
		Environ: append(slices.Clip(r.Environ), "AGENT_SESSION="+r.Session.ID()),
	}
}

// refreshTools adds those of the MCP servers, which come and go.
func (r *run) refreshTools(ctx context.Context) error {
	if r.tools = r.builtIn; r.MCP == nil || !r.Profile.UsesMCP() {
		return nil
	}
	tools, problems := r.MCP(ctx, r.env)
	if r.tools = slices.Concat(r.builtIn, r.offered(tools)); ctx.Err() != nil {
		return ctx.Err()
	}
	return r.warn(problems)
}

func (r *run) offered(tools []tool.Tool) []tool.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return !r.offers(t.Name) })
}

func (r *run) tool(name string) (tool.Tool, bool) {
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
