package tool

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/transcript"
)

const skillSchema = `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"],"additionalProperties":false}`

const (
	listedSkillFiles = 30
	listedSkillDepth = 4
	// skillListBytes is shared among the descriptions, which go into every request.
	skillListBytes = 64 << 10
)

// skillTool loads one of the session's skills.
func skillTool(env Env) Tool {
	if len(env.Skills) == 0 {
		return Tool{}
	}
	t := Tool{Name: "skill", Effects: Reads, Parallel: true, Card: transcript.Display{Kind: transcript.ProseCard}}
	t = define(t, skillSchema, func(_ context.Context, _ Call, args struct{ Name string }) (*Action, error) {
		var names []string
		for _, skill := range env.Skills {
			if skill.Name == args.Name {
				return env.loadSkill(skill)
			}
			names = append(names, skill.Name)
		}
		return nil, fmt.Errorf("there is no skill %.80q; the skills are %s", args.Name, strings.Join(names, ", "))
	})
	for _, skill := range env.Skills {
		t.Description += "\n- " + skill.Name + ": " + Clip(skill.Description, skillListBytes/len(env.Skills))
	}
	return t
}

func (env Env) loadSkill(skill project.Skill) (*Action, error) {
	dir, err := env.resolvePath(skill.Dir)
	if err != nil {
		return nil, err
	}
	file, err := env.resolvePath(filepath.Join(skill.Dir, skill.File))
	if err != nil {
		return nil, err
	}
	action := &Action{
		Needs:   []policy.Access{{Tool: "skill", Subject: skill.Name, Harmless: true}},
		Preview: transcript.Preview{Title: "Load the skill " + skill.Name},
		Run: func(ctx context.Context) (Result, error) {
			return Result{Text: env.Bound(addNote(skill.Body, env.describeSkill(ctx, skill, dir)))}, ctx.Err()
		},
	}
	if env.Policy.Withholds(file.access("read")) {
		action.Needs = append(action.Needs, file.access("read"))
	}
	return action, nil
}

func (env Env) describeSkill(ctx context.Context, skill project.Skill, dir resolvedPath) string {
	var others []string
	for rel := range env.files(ctx, dir, listedSkillDepth) {
		if len(others) == listedSkillFiles {
			others = append(others, "and more")
			break
		}
		if rel != skill.File {
			others = append(others, rel)
		}
	}
	note := "The skill's paths are relative to its folder, " + dir.shown
	if len(others) > 0 {
		note += ", which also holds: " + strings.Join(others, ", ")
	}
	if skill.HasCommands {
		note += ". No !`command` in it has been run: run those whose output you need"
	}
	return note
}

// isOfSkill reports whether p is in a skill's folder, and no rule withholds it.
func (env Env) isOfSkill(p resolvedPath) bool {
	return slices.ContainsFunc(env.Skills, func(skill project.Skill) bool {
		_, inside := within(skill.Dir, p.path)
		return inside
	}) && !env.Policy.Withholds(p.access("read"))
}
