package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/hook"
	"agent/internal/project"
	"agent/internal/setup"
)

// reportSetup lists the config's hooks, the instructions, skills and commands, and the files of other agents.
func (d doctor) reportSetup() {
	c := d.Config
	for _, h := range c.Hooks {
		if !h.Claude {
			d.report("hook", "%s%s", strings.TrimPrefix(h.Label(), "the hook "), from(h.Origin))
		}
	}
	for _, warning := range hook.Warnings(c.Hooks) {
		d.report("warning", "%v", warning)
	}
	if len(c.Inherit) > 0 {
		d.report("inherit", "%s", strings.Join(c.Inherit, ", "))
	}
	d.reportFound(slices.Concat(d.ProjectFiles(), c.Found, c.Unread()))
}

// reportFound lists files, each with what is used of it and what is not.
func (d doctor) reportFound(files []setup.File) {
	const longestLine = 120
	root := project.Root(d.Dir)
	for _, file := range files {
		path := file.Path
		if rel, err := filepath.Rel(d.Dir, path); err == nil && strings.HasPrefix(path, root+string(filepath.Separator)) {
			path = filepath.ToSlash(rel)
		}
		switch used := strings.Join(file.Used, ", "); {
		case len(file.Used) > 1 && len(used) > longestLine:
			d.report("reads", "%s:", path)
			for _, part := range file.Used {
				d.report("", "  %s", part)
			}
		case used != "":
			d.report("reads", "%s: %s", path, used)
		case len(file.Unused) == 0:
			d.report("reads", "%s: it sets nothing", path)
		}
		d.reportUnused(path, file.Unused)
	}
}

// reportUnused lists the unused parts of a file. Those with the same reason share a line.
func (d doctor) reportUnused(path string, unused []setup.Unused) {
	var reasons []setup.Unused
	parts := map[setup.Unused][]string{}
	for _, part := range unused {
		reason := setup.Unused{Why: part.Why, Warn: part.Warn}
		if parts[reason] == nil {
			reasons = append(reasons, reason)
		}
		parts[reason] = append(parts[reason], part.What)
	}
	for _, reason := range reasons {
		topic, what, verb := "unused", strings.Join(parts[reason], ", "), "is"
		if reason.Warn {
			topic = "warning"
		}
		if len(parts[reason]) > 1 {
			verb = "are"
		}
		d.report(topic, "%s %s left out: %s", ifSet(what, what+" in ")+path, verb, reason.Why)
	}
}
