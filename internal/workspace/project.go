package workspace

import (
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model/catalogue"
	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/setup"
)

func openProject(dir string, c *config.Config, rules *policy.Policy) *project.Project {
	p := project.New(dir, c.Dir())
	p.Withholds = func(path string) bool { return rules.WithholdsPath(dir, path) }
	p.Home.Dir = c.Home()
	if c.Inherits(config.Claude) {
		p.Home.Claude = c.AgentFolder(config.Claude)
	}
	if c.Inherits(config.Codex) {
		p.Home.Codex = c.AgentFolder(config.Codex)
	}
	return p
}

// withAgentFiles adds the profiles of .claude/agents, which never replace a built-in one or one of the config.
func withAgentFiles(profiles policy.Profiles, p *project.Project) (policy.Profiles, []error) {
	agents, problems := p.Agents(namesOf(profiles))
	for _, agent := range agents {
		profiles = append(profiles, policy.Profile{Name: agent.Name, Profile: agent.Profile, Without: agent.Without, ClaudeModel: agent.ClaudeModel})
	}
	slices.SortFunc(profiles, func(a, b policy.Profile) int { return strings.Compare(a.Name, b.Name) })
	return profiles, problems
}

func namesOf(profiles policy.Profiles) (names []string) {
	for _, profile := range profiles {
		names = append(names, profile.Name)
	}
	return names
}

// ProjectFiles reports on each file of instructions, each skill, each prompt file and each agent file.
func (w *Workspace) ProjectFiles() []setup.File {
	configured, _ := policy.NewProfiles(w.Config.Profiles) // Open has checked them.
	return w.Project.Found(namesOf(configured))
}

// sibling is catalogue.Sibling. An empty current stands for the config's model.
func (w *Workspace) sibling(current, claudeModel string) string {
	return catalogue.Sibling(w.Config, current, claudeModel)
}
