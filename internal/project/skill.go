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

// Skills returns the workspace's skills and the user's own, by name.
func (p *Project) Skills() ([]Skill, []error) {
	return collect(p, ".agents/skills", ".claude/skills", "skills", maxSkills, func(folder source) (string, Skill, []error) {
		dir, err := folder.resolve()
		if err != nil {
			return "", Skill{}, folder.leftOut(err)
		}
		file := folder.join(SkillFile)
		page, err := file.page()
		if err == nil && page.body == "" && page.description() == "" {
			err = errors.New("it is empty")
		}
		if err != nil || strings.EqualFold(page.field("disable-model-invocation"), "true") {
			return "", Skill{}, file.leftOut(err)
		}
		name := cmp.Or(asName(page.field("name")), asName(filepath.Base(folder.path)))
		return name, Skill{Name: name, Description: page.description(), Dir: dir, Body: page.body}, nil
	})
}
