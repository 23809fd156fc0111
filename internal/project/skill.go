package project

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	skillFile = "SKILL.md"
	maxSkills = 200
	// skillDirVariable stands for the skill's folder in its text.
	skillDirVariable = "${CLAUDE_SKILL_DIR}"
)

// Skill is instructions that the model loads when it needs them, or that the user sends as a command.
type Skill struct {
	Name, Description string
	// Dir is the skill's folder, with its links resolved.
	Dir string
	// File is the name of the file in Dir that holds the instructions: SKILL.md, in any case.
	File string
	// Body is File without its front matter.
	Body string
	// HasCommands says that Body has a !`command`.
	HasCommands bool

	file     source
	hint     string
	template template
	// manual keeps the skill from the model, and hidden keeps it from the user's commands.
	manual, hidden bool
}

// Skills returns the skills that the model may load, sorted by name.
func (p *Project) Skills() ([]Skill, []error) {
	var r report
	skills := slices.DeleteFunc(p.skills(&r), func(skill Skill) bool { return skill.manual })
	return skills, r.errors("skills")
}

func (p *Project) skills(r *report) []Skill {
	found := newCollection[Skill](r, "skills", maxSkills)
	for _, top := range slices.Concat(
		p.inRepository(".agents/skills", ".claude/skills", ".codex/skills"), p.ownFolder(p.configDir, "skills"),
		p.ownFolder(p.Home.sharedFolder(), "skills"), p.ownFolder(p.Home.Claude, "skills"), p.ownFolder(p.Home.Codex, "skills"),
	) {
		r.walk(top, func(folder source, files []source) bool {
			at := slices.IndexFunc(files, func(file source) bool { return strings.EqualFold(filepath.Base(file.path), skillFile) })
			if at >= 0 && folder.path != top.path {
				addSkill(found, folder, files[at])
				return false
			}
			for _, file := range files {
				if strings.EqualFold(filepath.Ext(file.path), ".md") {
					r.skip(file, "", "a skill is a folder of its own that holds a "+skillFile)
				}
			}
			return true
		})
	}
	return found.sorted()
}

func addSkill(found *collection[Skill], folder, file source) {
	r := found.report
	parsed, err := file.markdown()
	if err == nil && parsed.body == "" && parsed.description() == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		r.fail(file, err)
		return
	}
	dir, _ := folder.resolve() // It has just been listed.
	skill := Skill{
		Name:        cmp.Or(asName(parsed.field("name")), asName(filepath.Base(folder.path))),
		Description: oneLine(parsed.description()+" "+parsed.prose("when_to_use"), " ", maxDescriptionRunes),
		Dir:         dir, File: filepath.Base(file.path),
		Body:        strings.ReplaceAll(parsed.body, skillDirVariable, dir),
		HasCommands: commandPattern().MatchString(parsed.body),

		file: file, hint: parsed.prose("argument-hint"),
		template: template{text: parsed.body, names: parsed.list("arguments", ", "), skillDir: dir, mayCountFromZero: true},
		manual:   parsed.is("disable-model-invocation", true) || isManualForCodex(folder),
		hidden:   parsed.is("user-invocable", false),
	}
	switch {
	case !found.add(file, skill.Name, skill):
		return
	case !skill.manual:
		r.use(file, "the skill %s", skill.Name)
	case skill.hidden:
		r.skip(file, "", "it is closed both to the model and to you")
	}
	r.skipOtherKeys(file, parsed, "name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable",
		"license", "compatibility", "metadata", "version", "author") // The last five ask for nothing.
}

// isManualForCodex reports whether the file in which Codex keeps a skill's settings leaves the skill to the user.
func isManualForCodex(folder source) bool {
	text, err := folder.join("agents/openai.yaml").text()
	var settings struct{ Policy map[string]any }
	return err == nil && yaml.Unmarshal([]byte(text), &settings) == nil && settings.Policy["allow_implicit_invocation"] == false
}
