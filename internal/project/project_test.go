package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"agent/internal/transcript"
)

// disk is a folder that holds "config" and "repo", whose "app" is the workspace.
type disk struct {
	*testing.T
	*Project
	dir string
}

func newDisk(t *testing.T, files map[string]string) disk {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	d := disk{t, New(filepath.Join(dir, "repo/app"), filepath.Join(dir, "config")), dir}
	d.must(errors.Join(err, os.MkdirAll(d.workspace, 0o777)))
	d.put("repo/.git", "gitdir: elsewhere")
	for name, text := range files {
		d.put(name, text)
	}
	return d
}

func (d disk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d disk) path(name string) string {
	d.must(os.MkdirAll(filepath.Dir(filepath.Join(d.dir, name)), 0o777))
	return filepath.Join(d.dir, name)
}

func (d disk) put(name, text string)    { d.must(os.WriteFile(d.path(name), []byte(text), 0o644)) }
func (d disk) link(name, target string) { d.must(os.Symlink(target, d.path(name))) }

// listed writes what was found and then the problems, a line each.
func listed[T any](items []T, problems []error) string {
	var lines []string
	for _, item := range items {
		switch item := any(item).(type) {
		case transcript.Instructions:
			lines = append(lines, item.Path+": "+item.Text)
		case Skill:
			lines = append(lines, item.Name+": "+item.Description+": "+item.Body)
		case Command:
			message, _ := item.Expand(context.Background(), "")
			lines = append(lines, item.Name+": "+item.Description+": "+message.Text)
		}
	}
	for _, problem := range problems {
		lines = append(lines, problem.Error())
	}
	return strings.Join(lines, "\n")
}

// prompts is Commands without the skills.
func (d disk) prompts() ([]Command, []error) {
	var r report
	commands := d.Project.prompts(&r)
	return commands, r.errors("prompts")
}

func (d disk) same(got string, want ...string) {
	d.Helper()
	if got = strings.ReplaceAll(got, filepath.ToSlash(d.dir), ""); got != strings.Join(want, "\n") {
		d.Errorf("got\n%.1000s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func TestInstructionsRunFromTheUsersOwnToTheWorkspace(t *testing.T) {
	d := newDisk(t, map[string]string{
		"AGENTS.md": "above the repository", "config/AGENTS.md": "own", "repo/CLAUDE.md": "root",
		"repo/app/AGENTS.md": "app\n", "repo/app/CLAUDE.md": "hidden", "repo/app/sub/AGENTS.md": "nested",
	})
	d.same(listed(d.Instructions()), "/config/AGENTS.md: own", "../CLAUDE.md: root", "AGENTS.md: app")
	d.must(os.Remove(d.path("repo/.git")))
	d.same(listed(New(d.workspace, "").Instructions()), "AGENTS.md: app")
}

func TestNestedInstructionsAreThoseOnTheWay(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/AGENTS.md": "root", "repo/app/AGENTS.md": "top", "repo/app/a/AGENTS.md": "a",
		"repo/app/a/b/c/CLAUDE.md": "c", "repo/app/a/b/c/file": "", "repo/app/a/other/AGENTS.md": "other",
	})
	for _, path := range []string{"a/b/c", "a/b/c/file", "a/b/c/new/file", "./a/other/../b/c/"} {
		d.same(listed(d.Nested(path)), "a/AGENTS.md: a", "a/b/c/CLAUDE.md: c")
	}
	for _, path := range []string{"", ".", "AGENTS.md", "..", "../AGENTS.md", d.path("repo/app/a"), "a\x00"} {
		d.same(listed(d.Nested(path)))
	}
}

func TestTheInstructionsOnOnePathAreBoundedTogether(t *testing.T) {
	d := newDisk(t, nil)
	for depth := 1; depth <= 7; depth++ {
		d.put("repo/app/"+strings.Repeat("a/", depth)+"AGENTS.md", strings.Repeat("x", maxFileBytes))
	}
	found, problems := d.Nested(strings.Repeat("a/", 7))
	if len(found) != 4 || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "a/a/a/a/a/AGENTS.md is left out: the instructions down to it come to over 1 MiB") {
		t.Errorf("got %d files, and %v", len(found), problems)
	}
}

func TestOnlyTheUsersOwnLinksMayLeadAnywhere(t *testing.T) {
	d := newDisk(t, map[string]string{"private/SKILL.md": "private", "repo/CLAUDE.md": "shared", "repo/app/.env": "KEY=1", "repo/app.md": "app"})
	d.link("repo/AGENTS.md", "CLAUDE.md")
	d.link("repo/app/AGENTS.md", d.path("repo/app.md"))
	d.link("config/AGENTS.md", "../private/SKILL.md")
	d.same(listed(d.Instructions()), "/config/AGENTS.md: private", "../AGENTS.md: shared", "AGENTS.md: app")

	for dir, c := range map[string]struct{ target, want string }{
		"out":  {"../../../private/SKILL.md", "it is a link that leads out of the project"},
		"keys": {"../.env", "it is a link to a file that may hold keys"},
		"gone": {"missing", "it is a link that leads nowhere"},
		"dir":  {".", "it is not a regular file"},
	} {
		d.link("repo/app/"+dir+"/AGENTS.md", c.target)
		d.same(listed(d.Nested(dir)), dir+"/AGENTS.md is left out: "+c.want)
	}

	d.link("repo/app/.agents/skills/theirs", d.path("private"))
	d.link("config/skills/mine", d.path("private"))
	d.same(listed(d.Skills()), "mine: private: private", ".agents/skills/theirs is left out: it is a link that leads out of the project")
	d.link("repo/app/.claude/commands", d.path("private"))
	d.same(listed(d.prompts()), ".claude/commands is left out: it is a link that leads out of the project")
}

func TestAFileThatCannotBeUsedCostsOnlyItself(t *testing.T) {
	d := newDisk(t, map[string]string{
		"config/AGENTS.md": "h\x00i\x00", "repo/AGENTS.md": strings.Repeat("x", maxFileBytes+1), "repo/app/AGENTS.md": "fine",
		"config/skills/open/SKILL.md": "---\nname: open\nText", "config/skills/two\nlines/SKILL.md": "",
		"config/skills/good/SKILL.md": "Text", "config/skills/README.md": "no skill", "config/skills/bare/notes": "",
	})
	d.same(listed(d.Instructions()), "AGENTS.md: fine",
		"/config/AGENTS.md is left out: it is not text; save it as UTF-8", "../AGENTS.md is left out: it is larger than 256 KiB")
	d.same(listed(d.Skills()), "good: Text: Text",
		"/config/skills/open/SKILL.md is left out: its front matter has no closing --- line",
		"/config/skills/two lines/SKILL.md is left out: it is empty")
}

func TestEveryFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "---\ndescription: Café\n---\nOne\nTwo\n"
	wide := "\xFF\xFE"
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(clean, "\n", "\r\n"))) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), wide} {
		d := newDisk(t, map[string]string{"repo/app/AGENTS.md": text, "config/skills/s/SKILL.md": text, "config/prompts/p.md": text})
		d.same(listed(d.Instructions()), "AGENTS.md: "+strings.TrimSpace(clean))
		d.same(listed(d.Skills()), "s: Café: One\nTwo")
		d.same(listed(d.prompts()), "p: Café: One\nTwo")
	}
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for head, want := range map[string]string{
		"name: pdf\ndescription: Fills forms":                        "pdf: Fills forms",
		"name: My Skill # a comment\ndescription: Use when: a #12 b": "My-Skill: Use when: a #12 b",
		"description: >-\n  Folded\n  text: yes\n\nname: 2048":       "2048: Folded text: yes",
		"description: |\n  Two\n  lines\n# a comment\nother: [a":     "folder: Two lines",
		"description:\n  On the next\n  lines":                       "folder: On the next lines",
		"description: Wrapped with\nno indent, as: here":             "folder: Wrapped with no indent, as: here",
		`description: "Says \"hi\""` + "\nName: 'it'":                `it: Says "hi"`,
		`description: "Fast" mode`:                                   `folder: "Fast" mode`,
		"description: [beta] *all* of it\nmetadata:\n  name: inner":  "folder: [beta] *all* of it",
		"name:\ndescription: a\x1b[31mb":                             "folder: a␛[31mb",
		"description: " + strings.Repeat("é", 1100):                  "folder: " + strings.Repeat("é", 1023) + "…",
		"": "folder: Title",
	} {
		d := newDisk(t, map[string]string{"config/skills/folder/SKILL.md": "\n--- \n" + head + "\n---\n\n# Title\n---\nend"})
		d.same(listed(d.Skills()), want+": # Title\n---\nend")
	}
}

func TestTheNearestOfTwoWithOneNameIsKept(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/app/.agents/skills/a/SKILL.md": "ours", "repo/app/.claude/skills/a/SKILL.md": "hidden",
		"repo/app/.claude/skills/b/SKILL.md": "theirs", "config/skills/b/SKILL.md": "hidden", "config/skills/c/SKILL.md": "own",
		"config/skills/manual/SKILL.md": "---\ndisable-model-invocation: true\n---\nhidden",
		"repo/app/.agents/prompts/a.md": "ours", "repo/app/.claude/commands/a.md": "hidden", "repo/app/.claude/commands/b c.MD": "theirs",
		"config/prompts/d.md": "own", "config/prompts/._d.md": "\x00", "config/prompts/e.txt": "no prompt",
	})
	d.same(listed(d.Skills()), "a: ours: ours", "b: theirs: theirs", "c: own: own")
	d.same(listed(d.prompts()), "a: ours: ours", "b-c: theirs: theirs", "d: own: own")
}

func TestSkillsAreBoundedInNumber(t *testing.T) {
	d := newDisk(t, nil)
	for i := range maxSkills + 5 {
		d.put(fmt.Sprintf("config/skills/s%03d/SKILL.md", i), "Text")
	}
	if skills, problems := d.Skills(); len(skills) != maxSkills || len(problems) != 1 || !strings.Contains(problems[0].Error(), "limit of 200 skills") {
		t.Errorf("got %d skills and %v", len(skills), problems)
	}
}

func TestProblemsAreBoundedInNumber(t *testing.T) {
	d := newDisk(t, map[string]string{"config/skills/z/SKILL.md": "Text"})
	for i := range maxProblems + 5 {
		d.put(fmt.Sprintf("config/skills/s%02d/SKILL.md", i), "")
	}
	if skills, problems := d.Skills(); len(skills) != 1 || len(problems) != maxProblems+1 || problems[maxProblems].Error() != "5 more skills are left out" {
		t.Errorf("got %d skills and %v", len(skills), problems)
	}
}

func TestPromptsAreBoundedInNumberAndSize(t *testing.T) {
	d := newDisk(t, nil)
	for i := range 505 {
		d.put(fmt.Sprintf("config/prompts/p%03d.md", i), "Text")
	}
	d.put("config/prompts/p000.md", strings.Repeat("x", 256<<10))
	if prompts, problems := d.prompts(); len(prompts) != 500 || len(problems) != 1 || !strings.Contains(problems[0].Error(), "limit of 500 prompts") {
		t.Errorf("got %d prompts and %v", len(prompts), problems)
	}
}
