package cmd

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"agent/internal/channel/program"
	"agent/internal/config"
	"agent/internal/model/catalogue"
	"agent/internal/model/registry"
	"agent/internal/project"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

func (g *globals) report(topic, format string, args ...any) {
	fmt.Fprintf(g.stdout, "%-9s%s\n", topic, transcript.Line(fmt.Sprintf(format, args...)))
}

// describe says what is configured, and never any part of a secret.
func (g *globals) describe(a *app) {
	c := a.Config
	if _, err := os.Stat(c.File); err != nil {
		g.report("config", "%s (none yet)", c.File)
	} else {
		g.report("config", "%s", c.File)
	}
	if warning := workspace.TrustWarning(c); warning != "" {
		g.report("config", "%s", warning)
	} else if c.Workspace != nil {
		g.report("config", "%s (trusted)", c.Workspace.Path)
	}
	g.report("data", "%s", c.DataDir)
	g.describeSetting(a)
	for _, p := range c.Providers() {
		g.report("provider", "%s: %s", p.Name, describeProvider(p))
	}
	for _, file := range c.KeyFiles() {
		// Windows has no such bits.
		if stat, err := os.Stat(file); err == nil && stat.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			g.report("warning", "others have access to the key in %s: run chmod 600 on it", file)
		}
	}
	rules, _ := c.Rules() // they were read a moment ago
	for _, rule := range rules {
		switch {
		case rule.Deny:
			g.report("deny", "%s%s", rule.Text, from(rule.Origin))
		case rule.Saved:
			g.report("allow", "%s (saved for this workspace; `agent trust --forget RULE` removes it)", rule.Text)
		default:
			g.report("allow", "%s%s", rule.Text, from(rule.Origin))
		}
	}
	for _, server := range c.MCP {
		g.report("mcp", "%s: %s%s", server.Name, describeServer(server), from(server.Origin))
	}
	g.describeOutside(a)
	g.describeProject(a.Project)
}

func (g *globals) describeOutside(a *app) {
	for _, name := range a.RouteNames() {
		g.report("guest", "%s: %s", name, describeTarget(a.Config.Guest.Routes[name]))
	}
	warnings := a.GuestWarnings()
	for _, c := range a.Config.Connectors {
		g.report("channel", "%s: %s; the profile %s", c.Name, a.describeProgram(c), c.Profile)
		warnings = append(warnings, a.TargetWarnings("The connector "+c.Name, config.Target{Profile: c.Profile})...)
		if c.Approvals {
			g.report("", "the people in its conversations can approve calls")
		}
	}
	for _, warning := range warnings {
		g.report("warning", "%s", warning)
	}
}

func (g *globals) describeProject(p *project.Project) {
	instructions, unread := p.Instructions()
	for _, file := range instructions {
		g.report("reads", "%s", file.Path)
	}
	skills, unloaded := p.Skills()
	for _, skill := range skills {
		g.report("skill", "%s%s", skill.Name, from(skill.Dir))
	}
	prompts, unusable := p.Prompts()
	for _, prompt := range prompts {
		g.report("prompt", "/%s", prompt.Name)
	}
	for _, problem := range slices.Concat(unread, unloaded, unusable) {
		g.report("warning", "%v", problem)
	}
}

func (g *globals) describeSetting(a *app) {
	c := a.Config
	chosen, err := a.Choose(a.Setting)
	if err != nil {
		g.report("warning", "%v", err)
		return
	}
	g.report("profile", "%s%s", chosen.Profile.Name, from(cmp.Or(ifSet(g.profile, "--profile"), c.Origin("profile"))))
	itsOwn := "the profile " + chosen.Profile.Name
	e, err := catalogue.Resolve(c, chosen.Model)
	if err != nil {
		g.report("model", "%v", err)
		return
	}
	origin := cmp.Or(ifSet(g.model, "--model"), ifSet(chosen.Model, itsOwn), c.Origin("model"), "the first provider with a key")
	g.report("model", "%s at %s%s", e.Name, e.BaseURL, from(origin))
	price := "no known price"
	if e.Price != nil {
		price = fmt.Sprintf("$%.2f in and $%.2f out for a million", e.Price.Input, e.Price.Output)
	}
	if e.Price != nil && e.Price.Long != nil {
		price += fmt.Sprintf(" ($%.2f and $%.2f above %d tokens)", e.Price.Long.Input, e.Price.Long.Output, e.Price.LongAbove)
	}
	window := fmt.Sprintf("%d tokens", e.ContextWindow)
	if registry.AsksServer(e) {
		window += " unless the server says otherwise"
	}
	g.report("", "%s, %s, images: %t", window, price, *e.Images)
	if e.Temperature != nil {
		g.report("", "temperature %g", *e.Temperature)
	}
	switch {
	case chosen.Effort != "" && chosen.Effort == g.effort:
		origin = "--effort"
	case chosen.Effort != "":
		origin = itsOwn
	case e.Effort != c.Effort:
		origin = fmt.Sprintf("[models.%q]", e.Name)
	default:
		origin = c.Origin("effort")
	}
	g.report("effort", "%s%s", cmp.Or(chosen.Effort, e.Effort, "the model's usual one"), from(origin))
}

func describeProvider(p config.Provider) string {
	if p.Problem != nil {
		return p.Problem.Error()
	}
	key := "no key"
	switch {
	case p.HasKey():
		key = "key from " + p.KeyFrom
	case p.NeedsKey && p.KeyEnv != "":
		key += " (" + p.KeyEnv + ")"
	case p.Cloud != "":
		key += ", so the cloud's own sign-in"
	}
	address := cmp.Or(p.URL, "no address")
	if p.URL == "" && p.Cloud == config.Bedrock {
		address = "no region (AWS_REGION)"
	}
	parts := []string{address + from(p.URLFrom), ifSet(p.API, p.API+" API"), ifSet(p.Project, "project "+p.Project), key}
	if names := p.HeaderNames(); len(names) > 0 {
		parts = append(parts, "headers "+strings.Join(names, " "))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// describeServer leaves out arguments and paths, in which servers take secrets too.
func describeServer(s config.MCPServer) string {
	if s.Problem != "" {
		return "cannot start: " + s.Problem
	}
	if u, err := url.Parse(s.URL); err == nil && s.URL != "" {
		return "at " + u.Scheme + "://" + u.Host
	}
	return "runs " + s.Command[0]
}

func describeTarget(target config.Target) string {
	if target.Command != nil {
		return "the command " + target.Command[0]
	}
	return "the profile " + target.Profile
}

func from(origin string) string { return ifSet(origin, " (from "+origin+")") }

func ifSet(value, then string) string {
	if value == "" {
		return ""
	}
	return then
}

// describeProgram says whether a connector can start, without starting it.
func (a *app) describeProgram(c config.Connector) string {
	problem := program.Obstacle(c)
	if problem == "" {
		problem = a.ProgramProblem(c.Command[0])
	}
	return describeServer(config.MCPServer{Command: c.Command, Problem: problem})
}
