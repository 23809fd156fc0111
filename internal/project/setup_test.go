package project

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// paths lists the files of the instructions, and then the problems.
func (d disk) paths(relPath string) string {
	found, problems := d.Instructions()
	if relPath != "" {
		found, problems = d.Nested(relPath)
	}
	var lines []string
	for _, file := range found {
		lines = append(lines, file.Path)
	}
	for _, problem := range problems {
		lines = append(lines, problem.Error())
	}
	return strings.Join(lines, "\n")
}

// unused lists what Found reports as unused.
func (d disk) unused(taken ...string) string {
	var lines []string
	for _, file := range d.Found(taken) {
		for _, unused := range file.Unused {
			lines = append(lines, fmt.Sprintf("%s [%s] %s", file.Path, unused.What, unused.Why))
		}
	}
	return strings.Join(lines, "\n")
}

func TestEachOfAFoldersInstructionFilesIsReadOrReported(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/AGENTS.override.md": "a", "repo/AGENTS.md": "b", "repo/CLAUDE.md": "c", "repo/.claude/CLAUDE.md": "d", "repo/CLAUDE.local.md": "e",
		"repo/app/AGENTS.override.md": "", "repo/app/AGENTS.md": "f", "repo/app/CLAUDE.md": "@AGENTS.md\nand more", "repo/app/sub/CLAUDE.local.md": "g",
	})
	d.same(d.paths(""), "../AGENTS.override.md", "../.claude/CLAUDE.md", "../CLAUDE.local.md", "AGENTS.md", "CLAUDE.md")
	d.same(d.paths("sub/a.go"), "sub/CLAUDE.local.md")
	d.same(d.unused(), "/repo/AGENTS.md [] AGENTS.override.md is read in its place", "/repo/CLAUDE.md [] AGENTS.override.md is read in its place",
		"/repo/app/AGENTS.override.md [] it is empty")
}

func TestImportsAreRelativeToTheirFileAndReadOnce(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/app/CLAUDE.md": "See\u00a0@docs/a.md,\u00a0(@../top.md#part) and **@my\\ notes.txt**.\n- item\n    - @Makefile\n\n@gone.md",
		"repo/app/docs/a.md": "@b.md @../CLAUDE.md", "repo/app/docs/b.md": "@./a.md", "repo/app/b.md": "wrong", "repo/top.md": "top",
		"repo/app/my notes.txt": "notes", "repo/app/Makefile": "all:",
	})
	d.same(d.paths(""), "CLAUDE.md", "docs/a.md", "docs/b.md", "../top.md", "my notes.txt", "Makefile")
	d.same(d.unused(), "/repo/app/CLAUDE.md [the import @gone.md] there is no such file")
}

func TestWhatOnlyLooksLikeAnImportIsText(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/app/x.md": "x", "repo/app/types/readme": "",
		"repo/app/CLAUDE.md": "me@x.md `a @x.md` ``` @x.md ``` <!-- @x.md -->\n\n```\n@x.md\n```\n\n~~~\n@x.md\n~~~\n\n    @x.md\n\n" +
			"1. Step\n   ```sh\n   cat @x.md\n   ```\n\n<!--\n@x.md\n-->\n\n@types/node @types @alice @/components/Button @ @.",
	})
	d.same(d.paths(""), "CLAUDE.md")
	d.same(d.unused())
}

func TestImportsEndAtADepth(t *testing.T) {
	d := newDisk(t, map[string]string{"repo/app/AGENTS.md": "@1.md"})
	for i := 1; i < 9; i++ {
		d.put(fmt.Sprintf("repo/app/%d.md", i), fmt.Sprintf("@%d.md", i+1))
	}
	d.same(d.paths(""), "AGENTS.md", "1.md", "2.md", "3.md", "4.md", "5.md", "the import @6.md in 5.md is left out: imports are followed only 5 deep")
}

func TestARepositorysImportReachesNoSecret(t *testing.T) {
	d := newDisk(t, map[string]string{"home/own.md": "own", "repo/.env": "KEY=1", "repo/app/.ENV.local": "KEY=1", "repo/app/denied.md": "denied"})
	d.Home.Dir = d.path("home")
	d.Withholds = func(path string) bool { return strings.HasSuffix(path, "denied.md") }
	d.link("repo/app/out.md", d.path("home/own.md"))
	d.link("repo/app/keys.md", "../.env")
	d.link("repo/app/alias.md", "denied.md")
	for name, why := range map[string]string{
		"~/own.md": "outside the project", "../../home/own.md": "outside the project", "out.md": "a link that leads out of the project",
		"../.env": "a file that may hold keys", ".ENV.local": "a file that may hold keys", "keys.md": "a link to a file that may hold keys",
		"denied.md": "a file that your rules keep from the model", "alias.md": "a link to a file that your rules keep from the model",
	} {
		d.put("repo/app/AGENTS.md", "@"+name)
		d.same(d.paths(""), "AGENTS.md", "the import @"+name+" in AGENTS.md is left out: it is "+why)
	}

	// The user's own file may import from anywhere, and does not lend that to the repository's.
	d.put("repo/app/AGENTS.md", "@~/other.md")
	d.put("home/other.md", "other")
	d.put("config/AGENTS.md", "@~/own.md @../repo/app/AGENTS.md")
	d.same(d.paths(""), "/config/AGENTS.md", "/home/own.md", "AGENTS.md", "the import @~/other.md in AGENTS.md is left out: it is outside the project")
}

func TestARuleWithPathsWaitsForAFileThatMatches(t *testing.T) {
	for _, paths := range []string{
		"app/**/*.{ts,tsx}", "lib/**, **/*.{ts,tsx}", `["**/*.ts", "**/*.tsx"]`, "[**/*.tsx, lib/*]", `"**/*.tsx" # components`,
		"\n  - lib/**\n  - **/*.tsx # components", "\n- \"./app/src/\"", "\n# all of it\n  - app/**\n  - '!**/*.go'", ">-\n  lib/**,\n  **/*.tsx",
	} {
		d := newDisk(t, map[string]string{"repo/.claude/rules/web/ts.md": "---\npaths: " + paths + "\n---\nUse types.", "repo/.claude/rules/all.md": "Be kind."})
		d.same(listed(d.Instructions()), "../.claude/rules/all.md: Be kind.")
		d.same(paths+listed(d.Nested("src/ui/a.tsx")), paths+"../.claude/rules/web/ts.md: Use types.")
		d.same(listed(d.Nested("main.go")))
	}
	d := newDisk(t, map[string]string{"repo/.claude/rules/a.md": "---\npaths: src/[a\n---\nText"})
	d.same(d.paths(""), `the pattern "src/[a" in ../.claude/rules/a.md is left out: it has an unclosed bracket, or too many alternatives`)
}

func (d disk) commandNames() string {
	commands, _ := d.Commands()
	var names []string
	for _, command := range commands {
		names = append(names, strings.TrimSpace(command.Name+" "+command.Hint)+": "+command.Description)
	}
	return strings.Join(names, "\n")
}

func TestCommandsAndSkillsAreFoundAboveAndInGroups(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/.claude/commands/fix.md": "far", "repo/app/.claude/commands/fix.md": "near",
		"repo/.claude/commands/git/commit.md":        "---\nargument-hint: [issue] [why]\nallowed-tools: Bash(git add:*)\n---\nCommit",
		"repo/.claude/skills/team/deploy/SKILL.md":   "---\ndisable-model-invocation: true\n---\nDeploy",
		"repo/.claude/skills/team/deploy/x/SKILL.md": "a part of deploy", "repo/.claude/skills/loose.md": "loose",
		"repo/.claude/skills/style/skill.md": "---\nuser-invocable: false\nwhen_to_use: Always.\n---\nStyle",
		"repo/.agents/skills/fix/SKILL.md":   "Fix",
		"repo/.codex/skills/tag/SKILL.md":    "Tag", "repo/.codex/skills/tag/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false",
	})
	d.link("repo/.claude/commands/git/loop", "..")
	d.same(d.commandNames(), "deploy: Deploy", "fix: near", "git:commit [issue] [why]: Commit", "tag: Tag")
	d.same(listed(d.Skills()), "fix: Fix: Fix", "style: Style Always.: Style")
	d.same(d.unused(),
		"/repo/.agents/skills/fix/SKILL.md [the command /fix] a prompt file has that name",
		"/repo/.claude/skills/loose.md [] a skill is a folder of its own that holds a SKILL.md",
		"/repo/.claude/commands/fix.md [] .claude/commands/fix.md has the same name",
		"/repo/.claude/commands/git/commit.md [the key allowed-tools] a Markdown file grants nothing, even to its own !`command`: put allow rules in the config or in .claude/settings.json")
}

func TestACommandFromAboveNamesItsFilesFromTheWorkspace(t *testing.T) {
	d := newDisk(t, map[string]string{"repo/.claude/commands/a.md": "See @docs/a.md, @app/b.md and @alice $1", "repo/docs/a.md": "", "repo/app/b.md": ""})
	commands, _ := d.Commands()
	message, err := commands[0].Expand(t.Context(), "@docs/a.md")
	d.must(err)
	d.same(message.Text, "See @../docs/a.md, @b.md and @alice @docs/a.md")
}

func (d disk) usableAgents(taken ...string) []Agent {
	agents, problems := d.Agents(taken)
	d.must(errors.Join(problems...))
	return agents
}

func TestTheHomeFolderIsReadOnlyIfItIsInherited(t *testing.T) {
	d := newDisk(t, map[string]string{
		"home/.claude/CLAUDE.md": "a", "home/.claude/rules/all.md": "b", "home/.claude/rules/go.md": "---\npaths: '**/*.go'\n---\nc",
		"home/.claude/commands/one.md": "One", "home/.claude/skills/two/SKILL.md": "Two", "home/.claude/agents/a.md": "---\nname: a\n---",
		"home/.codex/AGENTS.md": "d", "home/.codex/prompts/three.md": "Three", "home/.codex/skills/.system/x/SKILL.md": "Codex's own",
		"home/.agents/skills/four/SKILL.md": "Four",
	})
	d.Home.Dir = d.path("home")
	d.same(d.paths("")+d.paths("a.go")+d.commandNames()+fmt.Sprint(len(d.usableAgents())), "0")

	d.Home.Codex = d.path("home/.codex")
	d.same(d.paths(""), "/home/.codex/AGENTS.md")
	d.same(d.commandNames(), "four: Four", "three: Three")

	d.Home.Claude, d.Home.Codex = d.path("home/.claude"), ""
	d.link("config/AGENTS.md", d.path("home/.claude/CLAUDE.md"))
	d.same(d.paths(""), "/home/.claude/CLAUDE.md", "/home/.claude/rules/all.md")
	d.same(d.paths("a.go"), "/home/.claude/rules/go.md")
	d.same(d.commandNames(), "four: Four", "one: One", "two: Two")
	d.same(fmt.Sprint(len(d.usableAgents())), "1")
}

func TestAnAgentFileIsTranslated(t *testing.T) {
	for head, want := range map[string]string{
		"tools: Read, Grep, Bash(git diff:*), WebSearch": "[read grep shell job] [] ",
		"tools:\n  - WebFetch\n  - mcp__docs":            "[fetch mcp__docs__*] [] ",
		`tools: ["Read", "MultiEdit"]`:                   "[read edit] [] ",
		"tools: Read Glob\nskills: pdf":                  "[read glob skill] [] ",
		"tools:\u00a0Read,\u00a0Grep":                    "[read grep] [] ",
		"tools: []":                                      "[] [] ",
		"tools: WebSearch":                               "[] [] ",
		"tools:\nmodel: inherit":                         "all [] ",
		"disallowedTools: Write, Edit\nmodel: Haiku":     "all [write edit] haiku",
		"permissionMode: plan\nmodel: elsewhere/model":   "all [edit write shell job mcp__*] ",
		"permissionMode: bypassPermissions":              "all [] ",
	} {
		d := newDisk(t, map[string]string{
			"repo/.claude/agents/team/file.md": "---\nname: scout\ndescription: Use when: lost.\\n<example>\nuser: \"where?\"\n</example>\n" + head + "\n---\nLook.",
		})
		agent := d.usableAgents()[0]
		tools := fmt.Sprint(agent.Profile.Tools)
		if agent.Profile.Tools == nil {
			tools = "all"
		}
		d.same(fmt.Sprint(head, ": ", tools, " ", agent.Without, " ", agent.Profile.Model+agent.ClaudeModel), head+": "+want)
		d.same(agent.Name+": "+agent.Profile.Description, `scout: Use when: lost. <example> user: "where?" </example>`)
	}
}

func TestWhatAnAgentFileCannotDoIsReported(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/.claude/agents/README.md": "# Agents", "repo/.claude/agents/b.md": "---\nname: Reviewer\n---\nWrite.",
		"repo/.claude/agents/c.md": "---\n  name: c\n  tools: WebSearch\n  model: a/b\n  permissionMode: acceptEdits\n---", "home/agents/d.md": "---\nname: d\nmodel: a/b\n---",
	})
	d.Home.Claude = d.path("home")
	d.same(d.unused("reviewer"),
		"/repo/.claude/agents/README.md [] it has no front matter with a name or a description",
		"/repo/.claude/agents/b.md [] a built-in profile, or one in the config, is called Reviewer: give this one another name",
		"/repo/.claude/agents/c.md [the tool WebSearch] there is no such tool here",
		`/repo/.claude/agents/c.md [the model "a/b"] a repository's file does not choose a provider`,
		"/repo/.claude/agents/c.md [the key permissionMode] a Markdown file grants nothing: put allow rules in the config")
	agents := d.usableAgents("reviewer")
	d.same(fmt.Sprint(len(agents), agents[1].Profile.Model), "2a/b")
}

// The whole Markdown parser takes about a minute on each of these.
func BenchmarkImportsInHostileText(b *testing.B) {
	for _, unit := range []string{"[a](", "> ", "- "} {
		text := strings.Repeat(unit, maxFileBytes/len(unit)) + " @a.md"
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				importsIn(text)
			}
		})
	}
}

func TestACommandThatABuiltInOneHidesIsNotReportedAsUsed(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/.claude/commands/model.md": "a", "repo/.claude/commands/context.md": "b", "repo/.claude/commands/worktree.md": "c",
		"repo/.claude/skills/diff/SKILL.md": "---\ndisable-model-invocation: true\n---\nd",
	})
	var used []string
	for _, file := range d.Found(nil) {
		used = append(used, file.Used...)
	}
	d.same(strings.Join(used, "\n"), "the command /context, except on the page, which has its own", "the command /worktree")
	const why = "the terminal has a command of that name: rename yours to use it there"
	d.same(d.unused(), "/repo/.claude/commands/model.md [the command /model] "+why, "/repo/.claude/skills/diff/SKILL.md [the command /diff] "+why)
}

func TestTheSetUpOfSubfoldersIsReported(t *testing.T) {
	d := newDisk(t, map[string]string{
		"repo/app/pkg/web/CLAUDE.md": "a", "repo/app/pkg/web/.claude/settings.json": "{}", "repo/app/pkg/web/.claude/skills/web/SKILL.md": "b",
		"repo/app/api/AGENTS.md": "c", "repo/app/api/CLAUDE.md": "d", "repo/app/api/.claude/commands/fix.md": "e",
		"repo/.gitignore": "build/", "repo/app/api/.gitignore": "/out", "repo/app/build/.mcp.json": "{}", "repo/app/api/out/.mcp.json": "{}",
		"repo/app/node_modules/x/CLAUDE.md": "f", "repo/app/.claude/worktrees/x/CLAUDE.md": "g", "repo/other/.mcp.json": "{}",
	})
	d.link("repo/app/loop", ".")
	var used []string
	for _, file := range d.Found(nil) {
		for _, what := range file.Used {
			used = append(used, file.Path+": "+what)
		}
	}
	d.same(strings.Join(used, "\n"), "/repo/app/api/AGENTS.md: the instructions for that folder", "/repo/app/pkg/web/CLAUDE.md: the instructions for that folder")
	d.same(d.unused(), "/repo/app/api/CLAUDE.md [] AGENTS.md is read in its place",
		"/repo/app/api/.claude/commands [] it applies only when agent starts in api",
		"/repo/app/pkg/web/.claude/settings.json [] it applies only when agent starts in pkg/web",
		"/repo/app/pkg/web/.claude/skills [] it applies only when agent starts in pkg/web")

	d.Home.Dir = d.workspace
	d.same(d.unused())
}
