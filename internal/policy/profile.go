package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent/assets"
	"agent/internal/config"
)

// The built-in profiles.
const (
	Build    = "build"
	Reviewer = "reviewer"
	Guest    = "guest"
)

// Profile is a role for the agent: its instructions, and the tools that it is offered. Permission rules still apply to
// those tools. The zero Profile behaves as Build.
type Profile struct {
	Name string
	config.Profile
	// Without takes tools away from Tools, and has the same form.
	Without []string
	// ClaudeModel is an agent file's model, such as "haiku". It counts only where the session's provider has it.
	ClaudeModel string
}

// Offers reports whether the profile has a tool.
func (p Profile) Offers(tool string) bool {
	matches := func(pattern string) bool { return parseWildcard(pattern).match(tool) }
	return (p.Tools == nil || slices.ContainsFunc(p.Tools, matches)) && !slices.ContainsFunc(p.Without, matches)
}

// UsesMCP reports whether the profile could have a tool of an MCP server.
func (p Profile) UsesMCP() bool {
	return p.Tools == nil || slices.Contains(p.Tools, "*") || slices.ContainsFunc(p.Tools, isMCPName)
}

// SeesProject reports whether the model is told of the workspace, its instructions and its skills.
func (p Profile) SeesProject() bool { return p.Project == nil || *p.Project }

// Profiles is a set of profiles, sorted by name.
type Profiles []Profile

// NewProfiles merges the user's profiles into the built-in ones, key by key. It fails if a profile lists a tool that
// does not exist.
func NewProfiles(own map[string]config.Profile) (Profiles, error) {
	tables := map[string]config.Profile{
		Build: {Description: "every tool"},
		Reviewer: {
			Description: "reads only", Instructions: assets.Prompt("reviewer"),
			Tools: []string{read, "grep", "glob", "skill", "todo", "task", "ask_user"},
		},
		Guest: {Description: "talks with a visitor, and has no access to this machine", Tools: []string{"ask_user"}, Project: new(false)},
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		table, base := own[name], tables[name]
		for _, pattern := range table.Tools {
			if !isMCPName(pattern) && !slices.ContainsFunc(assets.ToolNames(), parseWildcard(pattern).match) {
				return nil, fmt.Errorf("profiles.%s.tools: %w", name, noSuchTool(pattern))
			}
		}
		if table.Tools == nil {
			table.Tools = base.Tools
		}
		table.Description, table.Instructions = cmp.Or(table.Description, base.Description), cmp.Or(table.Instructions, base.Instructions)
		table.Project = cmp.Or(table.Project, base.Project)
		tables[name] = table
	}
	var profiles Profiles
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		profiles = append(profiles, Profile{Name: name, Profile: tables[name]})
	}
	return profiles, nil
}

// Without returns a copy of the profiles in which none has these tools.
func (all Profiles) Without(tools []string) Profiles {
	all = slices.Clone(all)
	for i := range all {
		all[i].Without = slices.Concat(all[i].Without, tools)
	}
	return all
}

// Find returns the profile of that name, or Build for "".
func (all Profiles) Find(name string) (Profile, error) {
	var names []string
	for _, p := range all {
		if p.Name == cmp.Or(name, Build) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("there is no profile %.80q; the profiles are %s", name, strings.Join(names, ", "))
}

func noSuchTool(name string) error {
	return fmt.Errorf("there is no tool %q; the tools are %s and mcp__SERVER__TOOL", name, strings.Join(assets.ToolNames(), ", "))
}
