package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/model/catalogue"
	"agent/internal/session"
	"agent/internal/transcript"
)

// visitorRounds limits the model's replies in a visitor's turn, which nobody may be watching.
const visitorRounds = 25

// RouteNames lists the guest chat's routes in order.
func (w *Workspace) RouteNames() []string { return slices.Sorted(maps.Keys(w.Config.Routes)) }

// Route returns what answers a route of the guest chat.
func (w *Workspace) Route(name string) (config.Target, error) {
	route, ok := w.Config.Routes[name]
	if !ok {
		return route, session.Errorf(session.NotFound, "the config has no guest route %.80q", name)
	}
	return route, nil
}

// RouteAgent returns the agent that answers visitors to a route of the guest chat.
func (w *Workspace) RouteAgent(name string) (*harness.Agent, error) {
	route, err := w.Route(name)
	if err != nil {
		return nil, err
	}
	if route.Command == nil {
		return w.profileAgent(route.Profile)
	}
	agent := w.base
	agent.Command = route.Command
	return &agent, nil
}

// ConnectorAgent returns the agent that answers the conversations of a connector program.
func (w *Workspace) ConnectorAgent(name string) (*harness.Agent, error) {
	for _, connector := range w.Config.Connectors {
		if connector.Name == name {
			return w.profileAgent(connector.Profile)
		}
	}
	return nil, session.Errorf(session.NotFound, "the config has no connector %.80q", name)
}

// profileAgent returns a visitor's agent for a profile. The command line supplies the model
// and the effort if the profile names none. What the user chooses in a session has no effect.
func (w *Workspace) profileAgent(name string) (*harness.Agent, error) {
	profile := w.Config.Profiles[name]
	return w.visitorAgent(transcript.Setting{Profile: name, Model: profile.Model, Effort: profile.Effort}.Over(w.Setting))
}

// visitorAgent is Agent with a limit on rounds and without --yes, --add-dir and what the flags add to the prompt, for its subagents too.
func (w *Workspace) visitorAgent(setting transcript.Setting) (*harness.Agent, error) {
	shared, err := w.Agent(setting)
	if err != nil {
		return nil, err
	}
	agent := *shared
	agent.MaxRounds, agent.Yes, agent.Switch = visitorRounds, false, w.visitorAgent
	agent.Policy, agent.AddedFolders = w.visitorRules, nil
	agent.AppendPrompt, agent.OutputSchema = "", nil
	return &agent, nil
}

// ReportProblem has the user's next run show a connector's problem as a notice.
// Only the latest problem is kept.
func (w *Workspace) ReportProblem(problem error) { w.problem.Store(&problem) }

func (w *Workspace) connectorProblems() []error {
	problems := w.Programs.Problems()
	if reported := w.problem.Swap(nil); reported != nil {
		problems = append(problems, *reported)
	}
	return problems
}

// GuestWarnings says what would keep a visitor to the guest chat from getting an
// answer, or would give them too much access.
func (w *Workspace) GuestWarnings() (warnings []string) {
	settings, err := w.Config.GuestSettings()
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	if settings.CookieSecure && strings.HasPrefix(settings.URL, "http:") {
		warnings = append(warnings, "Browsers keep no secure cookie from "+settings.URL+": use https, or set session_cookie_secure = false.")
	}
	for _, name := range w.RouteNames() {
		warnings = append(warnings, w.TargetWarnings("The route "+name, w.Config.Routes[name])...)
	}
	return warnings
}

// TargetWarnings is GuestWarnings for one route or connector. Each warning starts with subject.
func (w *Workspace) TargetWarnings(subject string, target config.Target) (warnings []string) {
	if target.Command != nil {
		if problem := w.ProgramProblem(target.Command[0]); problem != "" {
			return []string{subject + " cannot answer: " + problem}
		}
		return nil
	}
	profile, _ := w.Profiles.Find(target.Profile) // Loading the config has checked the name.
	if _, err := catalogue.Resolve(w.Config, cmp.Or(profile.Model, w.Setting.Model)); err != nil && !w.Demo {
		warnings = append(warnings, fmt.Sprintf("%s cannot answer: %v", subject, err))
	}
	offered := slices.DeleteFunc([]string{"read", "grep", "glob", "write", "edit", "shell"}, func(tool string) bool { return !profile.Offers(tool) })
	if len(offered) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s has the profile %s, so a visitor can direct %s, unasked wherever your rules allow.",
			subject, profile.Name, strings.Join(offered, ", ")))
	}
	return warnings
}

// ProgramProblem says why a program cannot be started in the workspace, or returns "" if it can.
func (w *Workspace) ProgramProblem(name string) string {
	path := name
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		path = filepath.Join(w.Dir, name)
	}
	if _, err := exec.LookPath(path); err != nil {
		return name + " is missing, or is not executable"
	}
	return ""
}
