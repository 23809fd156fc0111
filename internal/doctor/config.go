package doctor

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
	"agent/internal/setup"
	"agent/internal/workspace"
)

func (d doctor) reportFiles() {
	c := d.Config
	if _, err := os.Stat(c.File); err != nil {
		d.report("config", "%s (none yet)", c.File)
	} else {
		d.report("config", "%s", c.File)
	}
	if warning := workspace.TrustWarning(c); warning != "" {
		d.report("config", "%s", warning)
	} else if c.Workspace != nil {
		d.report("config", "%s (trusted)", c.Workspace.Path)
	}
	d.report("data", "%s", c.DataDir)
}

func (d doctor) reportProviders() {
	c := d.Config
	for _, p := range c.Providers() {
		d.report("provider", "%s: %s", p.Name, describeProvider(p))
	}
	for _, file := range c.KeyFiles() {
		// Windows has no permission bits.
		if stat, err := os.Stat(file); err == nil && stat.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			d.report("warning", "others have access to the key in %s: run chmod 600 on it", file)
		}
	}
}

func (d doctor) reportRules() {
	rules, _ := d.Config.Rules() // Opening the workspace has just read them.
	for _, rule := range rules {
		switch {
		case slices.ContainsFunc(d.Config.Found, func(file setup.File) bool { return file.Path == rule.Origin }):
			// reportSetup lists it, beside the rule that it was translated from.
		case rule.Ask:
			d.report("ask", "%s%s", rule.Text, from(rule.Origin))
		case rule.Deny:
			d.report("deny", "%s%s", rule.Text, from(rule.Origin))
		case rule.Saved:
			d.report("allow", "%s (saved for this workspace; `agent trust --forget RULE` removes it)", rule.Text)
		default:
			d.report("allow", "%s%s", rule.Text, from(rule.Origin))
		}
	}
}

func (d doctor) reportServers() {
	for _, server := range d.Config.MCP {
		d.report("mcp", "%s: %s%s", server.Name, describeServer(server), from(server.Origin))
	}
	for _, name := range d.RouteNames() {
		d.report("guest", "%s: %s", name, d.Config.Routes[name])
	}
	warnings := d.GuestWarnings()
	for _, c := range d.Config.Connectors {
		problem := program.Obstacle(c)
		if problem == "" {
			problem = d.ProgramProblem(c.Command[0])
		}
		d.report("channel", "%s: %s; the profile %s", c.Name, describeServer(config.MCPServer{Command: c.Command, Problem: problem}), c.Profile)
		warnings = append(warnings, d.TargetWarnings("The connector "+c.Name, config.Target{Profile: c.Profile})...)
		if c.Approvals {
			d.report("", "the people in its conversations can approve calls")
		}
	}
	for _, warning := range warnings {
		d.report("warning", "%s", warning)
	}
}

func (d doctor) reportSetting() {
	c := d.Config
	chosen, err := d.Choose(d.Setting)
	if err != nil {
		d.report("warning", "%v", err)
		return
	}
	d.report("profile", "%s%s", chosen.Profile.Name, from(cmp.Or(ifSet(d.Setting.Profile, "--profile"), c.Origin("profile"))))
	fromProfile := "the profile " + chosen.Profile.Name
	e, err := catalogue.Resolve(c, chosen.Model)
	if err != nil {
		d.report("model", "%v", err)
		return
	}
	origin := cmp.Or(ifSet(d.Setting.Model, "--model"), ifSet(chosen.Model, fromProfile), c.Origin("model"), "the first provider with a key")
	d.report("model", "%s at %s%s", e.Name, e.BaseURL, from(origin))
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
	d.report("", "%s, %s, images: %t", window, price, *e.Images)
	if e.Temperature != nil {
		d.report("", "temperature %g", *e.Temperature)
	}
	switch {
	case chosen.Effort != "" && chosen.Effort == d.Setting.Effort:
		origin = "--effort"
	case chosen.Effort != "":
		origin = fromProfile
	case e.Effort != c.Effort:
		origin = fmt.Sprintf("[models.%q]", e.Name)
	default:
		origin = c.Origin("effort")
	}
	d.report("effort", "%s%s", cmp.Or(chosen.Effort, e.Effort, "the model's usual one"), from(origin))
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

// describeServer leaves out a command's arguments and a URL's path, because those may hold secrets.
func describeServer(s config.MCPServer) string {
	if s.Problem != "" {
		return "cannot start: " + s.Problem
	}
	if u, err := url.Parse(s.URL); err == nil && s.URL != "" {
		return "at " + u.Scheme + "://" + u.Host
	}
	return "runs " + s.Command[0]
}

func from(origin string) string { return ifSet(origin, " (from "+origin+")") }

func ifSet(value, then string) string {
	if value == "" {
		return ""
	}
	return then
}
