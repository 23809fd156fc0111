package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/config"
)

const maxAgents = 200

// Agent is a profile that a file of Claude Code's defines.
type Agent struct {
	Name string
	// Profile has a Model only if the file is the user's own.
	Profile config.Profile
	// Without lists the tools that are not offered, in the form of Profile.Tools.
	Without []string
	// ClaudeModel is an alias such as "haiku", or the ID of one of Claude's models. It names no provider.
	ClaudeModel string
}

// Agents returns the profiles in .claude/agents, sorted by name, except those whose names are taken.
func (p *Project) Agents(taken []string) ([]Agent, []error) {
	var r report
	agents := p.agents(&r, taken)
	return agents, r.errors("agents")
}

func (p *Project) agents(r *report, taken []string) []Agent {
	found := newCollection[Agent](r, "agents", maxAgents)
	for _, top := range slices.Concat(p.inRepository(".claude/agents"), p.ownFolder(p.Home.Claude, "agents")) {
		r.eachMarkdown(top, func(file source, parsed markdown) {
			name := cmp.Or(asName(parsed.field("name")), asName(strings.TrimSuffix(filepath.Base(file.path), filepath.Ext(file.path))))
			switch {
			case parsed.raw("name") == "" && parsed.raw("description") == "":
				r.skip(file, "", "it has no front matter with a name or a description")
			case slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }):
				r.skip(file, "", "a built-in profile, or one in the config, is called "+name+": give this one another name")
			default:
				f := agentFile{file: file, parsed: parsed}
				if found.add(file, name, f.translate(name)) {
					r.use(file, "the profile %s", name)
					f.reportUnused(r)
				}
			}
		})
	}
	return found.sorted()
}

// agentFile translates one file, and notes what it cannot.
type agentFile struct {
	file   source
	parsed markdown
	// unused has pairs of what is left out and why.
	unused [][2]string
}

func (f *agentFile) skip(what, why string) { f.unused = append(f.unused, [2]string{what, why}) }

func (f *agentFile) reportUnused(r *report) {
	for _, unused := range f.unused {
		r.skip(f.file, unused[0], unused[1])
	}
	used := []string{"name", "description", "tools", "disallowedTools", "model", "effort", "skills"}
	if f.plans() {
		used = append(used, "permissionMode")
	}
	r.skipOtherKeys(f.file, f.parsed, used...)
}

func (f *agentFile) plans() bool { return f.parsed.field("permissionMode") == "plan" }

func (f *agentFile) translate(name string) Agent {
	agent := Agent{Name: name, Without: f.tools("disallowedTools"), Profile: config.Profile{
		Description: oneLine(strings.ReplaceAll(f.parsed.description(), `\n`, " "), " ", maxDescriptionRunes), Instructions: f.parsed.body,
	}}
	if !strings.EqualFold(f.parsed.field("tools"), "all tools") {
		agent.Profile.Tools = f.tools("tools")
	}
	if f.plans() {
		agent.Without = append(agent.Without, "edit", "write", "shell", "job", "mcp__*")
	}
	if skills := f.parsed.list("skills", ", "); len(skills) > 0 {
		agent.Profile.Instructions += "\n\nBefore you begin, load these skills: " + strings.Join(skills, ", ") + "."
		if agent.Profile.Tools != nil {
			agent.Profile.Tools = append(agent.Profile.Tools, "skill")
		}
	}
	effort := config.CleanEffort(f.parsed.field("effort"))
	if config.CheckEffort(effort) == nil {
		agent.Profile.Effort = effort
	} else {
		f.skip(fmt.Sprintf("the effort %.40q", effort), "there is no such level")
	}
	agent.Profile.Model, agent.ClaudeModel = f.model()
	return agent
}

// model returns the file's PROVIDER/MODEL, or else its model of Claude's. Both are empty for the session's own model.
func (f *agentFile) model() (model, claudeModel string) {
	model = f.parsed.field("model")
	alias := strings.TrimSuffix(strings.ToLower(model), "[1m]")
	switch {
	case alias == "" || alias == "inherit" || alias == "default":
	case strings.Contains(model, "/") && f.file.boundary == "":
		return model, ""
	case strings.Contains(model, "/"):
		f.skip(fmt.Sprintf("the model %.80q", model), "a repository's file does not choose a provider")
	case strings.HasPrefix(alias, "claude-") || slices.Contains([]string{"haiku", "sonnet", "opus"}, alias):
		return "", alias
	default:
		f.skip(fmt.Sprintf("the model %.80q", model), "it is none of Claude's, so the session's model is used")
	}
	return "", ""
}

// tools translates the list under a key. It is nil only if the key has no value.
func (f *agentFile) tools(key string) []string {
	listed := f.parsed.list(key, ", ")
	if listed == nil {
		return nil
	}
	tools := []string{}
	for _, item := range listed {
		name, _, hasPattern := strings.Cut(item, "(")
		ours := ourTools(name)
		switch {
		case ours == nil:
			f.skip("the tool "+item, "there is no such tool here")
		case hasPattern:
			f.skip("the pattern of "+item, "a profile has a whole tool or none of it; your rules decide on each call")
		}
		tools = append(tools, ours...)
	}
	return tools
}

// ourTools returns the tools that do the work of one of Claude Code's.
func ourTools(name string) []string {
	if server, isMCP := strings.CutPrefix(name, "mcp__"); isMCP {
		if !strings.Contains(server, "__") && !strings.HasSuffix(server, "*") {
			name += "__*"
		}
		return []string{name}
	}
	switch name = strings.ToLower(name); name {
	case "*", "read", "write", "edit", "grep", "glob", "skill", "task":
		return []string{name}
	case "bash", "shell":
		return []string{"shell", "job"}
	case "bashoutput", "killshell", "killbash", "taskoutput", "taskstop":
		return []string{"job"}
	case "multiedit":
		return []string{"edit"}
	case "ls":
		return []string{"glob"}
	case "webfetch":
		return []string{"fetch"}
	case "todowrite", "taskcreate", "taskupdate":
		return []string{"todo"}
	case "agent":
		return []string{"task"}
	case "askuserquestion":
		return []string{"ask_user"}
	}
	return nil
}
