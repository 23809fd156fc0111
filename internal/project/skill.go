package project

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
)

const (
	// SkillFile holds a skill's instructions, in its folder.
	SkillFile = "SKILL.md"
	maxSkills = 64
)

// Skill is instructions that the model loads when it needs them.
type Skill struct {
	Name, Description string
	// Dir is the skill's folder, with its links resolved.
	Dir string
	// Body is SkillFile without its front matter.
	Body string
}

// Skills returns the workspace's skills and the user's own, sorted by name.
func (p *Project) Skills() ([]Skill, []error) {
	return collect(p, "skills", ".claude/skills", maxSkills, func(folder source) (string, Skill, []error) {
		dir, err := folder.resolve()
		if err != nil {
			return "", Skill{}, folder.problem(err)
		}
		file := folder.join(SkillFile)
		parsed, err := file.markdown()
		if err == nil && parsed.body == "" && parsed.description() == "" {
			err = errors.New("it is empty")
		}
		if err != nil || strings.EqualFold(parsed.field("disable-model-invocation"), "true") {
			return "", Skill{}, file.problem(err)
		}
		name := cmp.Or(asName(parsed.field("name")), asName(filepath.Base(folder.path)))
		return name, Skill{Name: name, Description: parsed.description(), Dir: dir, Body: parsed.body}, nil
	})
}
