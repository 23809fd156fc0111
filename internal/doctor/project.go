package doctor

import (
	"path/filepath"
	"strings"

	"agent/internal/project"
)

// reportProject lists the files of instructions, the skills, the prompt files and the agent files.
func (d doctor) reportProject() {
	root := project.Root(d.Dir)
	for _, file := range d.ProjectFiles() {
		path := file.Path
		if rel, err := filepath.Rel(d.Dir, path); err == nil && strings.HasPrefix(path, root+string(filepath.Separator)) {
			path = filepath.ToSlash(rel)
		}
		if len(file.Used) > 0 {
			d.report("reads", "%s: %s", path, strings.Join(file.Used, ", "))
		}
		for _, unused := range file.Unused {
			topic := "unused"
			if unused.Warn {
				topic = "warning"
			}
			d.report(topic, "%s is left out: %s", ifSet(unused.What, unused.What+" in ")+path, unused.Why)
		}
	}
}
