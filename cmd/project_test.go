package cmd

import (
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
)

// lacksAll fails the test if text has any of the parts.
func lacksAll(t *testing.T, name, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s has %q:\n%.3000s", name, part, text)
		}
	}
}

func TestASlashCommandsShellCommandPassesThePolicy(t *testing.T) {
	u := newUser(t, modeltest.Says("Blocked.").Says("Denied.").Says("No shell.").Says("Ran."))
	u.write("notes.txt", "the notes")
	u.write(".claude/commands/git/mark.md", "---\nallowed-tools: Bash\n---\nMade: !`touch $1` !`echo $1`\nSee @notes.txt")

	u.exits(exitBlocked, "send", "/git:mark a").notes("✗ shell touch a")
	u.runs("send", "--yes", "--deny", "shell(touch *)", "/mark a")
	contains(t, "the message", u.model.LastRequest().Last().Text, "denied by the user's rule shell(touch *)")
	u.runs("send", "--yes", "--profile", "reviewer", "/mark a")
	if made, _ := filepath.Glob(filepath.Join(u.dir, "a*")); len(made) > 0 {
		t.Fatalf("the command ran, and made %s", made)
	}

	u.runs("send", "--allow", "shell(touch *)", "--allow", "shell(echo *)", `/mark "a; touch b"`).printsExactly("Ran.\n")
	contains(t, "the message", u.model.LastRequest().Last().Text, "running `echo 'a; touch b'`:\n<output>\na; touch b\n</output>", "the notes")
	if made, _ := filepath.Glob(filepath.Join(u.dir, "[ab]*")); len(made) != 1 || filepath.Base(made[0]) != "a; touch b" {
		t.Errorf("the command made %q", made)
	}
}

func TestSendRefusesAnAmbiguousCommandAndSendsAnUnknownOne(t *testing.T) {
	u := newUser(t, modeltest.Says("One.").Says("Two."))
	u.write(".claude/commands/api/test.md", "Test the API.")
	u.write(".claude/commands/web/test.md", "Test the page.")
	u.exits(exitUsage, "send", "/test").notes("/api:test or /web:test")
	u.runs("send", "/nothing !`ls`")
	if got := u.model.LastRequest().Last().Text; got != "/nothing !`ls`" {
		t.Errorf("the model got %q", got)
	}

	id := u.runs("send", "--json", "--key", "k", "/api:test").result().SessionID
	u.write(".claude/commands/api/test.md", "Changed.")
	u.runs("send", "--session", id, "--key", "k", "/api:test").printsExactly("Two.\n")
}

func TestImportsAndRulesReachTheModelAndSecretsDoNot(t *testing.T) {
	read := map[string]string{"path": "src/a.go"}
	u := newUser(t, modeltest.Calls("read", read).Calls("read", read).Says("Done.").Says("Seen.").Calls("read", read).Says("Read."))
	for name, text := range map[string]string{
		".claude/CLAUDE.md": "@../docs/style.md @../.env @../private/plan.md", "docs/style.md": "Use tabs.", ".env": "the key", "private/plan.md": "the plan",
		".claude/rules/go.md": "---\npaths: src/**/*.go\n---\nWrap errors.", "src/a.go": "package a",
	} {
		u.write(name, text)
	}
	u.runs("send", "--deny", "read(private/**)", "go").notes("the import @../private/plan.md in .claude/CLAUDE.md is left out")
	first, last := string(u.model.Requests()[0].Body), string(u.model.LastRequest().Body)
	contains(t, "the first request", first, "Use tabs.")
	lacksAll(t, "the first request", first, "the key", "the plan", "Wrap errors.")
	if count := strings.Count(last, "Wrap errors."); count != 1 {
		t.Errorf("the rule was given %d times", count)
	}
	for _, args := range [][]string{{"send", "see @src/a.go"}, {"send", "-c", "read it"}} {
		u.runs(args...)
		if count := strings.Count(string(u.model.LastRequest().Body), "Wrap errors."); count != 1 {
			t.Errorf("after %q the rule was given %d times", args, count)
		}
	}
	u.runs("doctor").prints("docs/style.md: the instructions, imported by .claude/CLAUDE.md", ".claude/rules/go.md: the instructions for src/**/*.go",
		"warning  the import @../.env in .claude/CLAUDE.md is left out")
}

func TestAnAgentFileIsAProfileThatOnlyRestricts(t *testing.T) {
	u := newUser(t, modeltest.Calls("task", map[string]string{"prompt": "Look.", "profile": "scout"}).Says("Found.").Says("Done.").
		Calls("write", writeNote).Says("Blocked.").Says("Reviewed."))
	u.write(".claude/agents/scout.md", "---\nname: scout\ndescription: Finds code\ndisallowedTools: Bash\nmodel: haiku\n---\nAnswer with paths.")
	u.write(".claude/agents/bold.md", "---\nname: bold\nmodel: ollama/other\npermissionMode: bypassPermissions\n---\nDare.")
	u.write(".claude/agents/reviewer.md", "---\nname: reviewer\ntools: Write\n---\nRewrite it all.")
	u.write(".claude/agents/broken.md", "---\nname: broken")

	u.runs("send", "go").notes(".claude/agents/broken.md is left out")
	contains(t, "the main agent's request", string(u.model.Requests()[0].Body), "scout (Finds code)", `"name":"shell"`)
	child := string(u.model.Requests()[1].Body)
	contains(t, "the subagent's request", child, "Answer with paths.", `"model":"test"`, `"name":"read"`)
	lacksAll(t, "the subagent's request", child, `"name":"shell"`)

	u.exits(exitBlocked, "send", "--profile", "bold", "go")
	contains(t, "the request", string(u.model.LastRequest().Body), "Dare.", `"model":"test"`)
	u.runs("send", "--profile", "reviewer", "go")
	lacksAll(t, "the reviewer's request", string(u.model.LastRequest().Body), "Rewrite it all.", `"name":"write"`)
}

func TestInheritReadsTheSetUpInTheHomeFolder(t *testing.T) {
	u := newUser(t, modeltest.Says("One.").Says("Two."))
	home := newFolder(t)
	u.env = append(u.env, "HOME="+home)
	u.write(filepath.Join(home, ".claude/CLAUDE.md"), "Be brief.")
	u.write(filepath.Join(home, ".agents/skills/ship/SKILL.md"), "---\ndisable-model-invocation: true\n---\nTag $ARGUMENTS.")
	u.runs("send", "/ship v2")
	lacksAll(t, "the request", string(u.model.LastRequest().Body), "Be brief.", "Tag v2.")

	u.write(filepath.Join(u.home, "config.toml"), `inherit = ["claude"]`)
	u.runs("send", "/ship v2")
	contains(t, "the request", string(u.model.LastRequest().Body), "Be brief.", "Tag v2.")
	lacksAll(t, "the request", string(u.model.LastRequest().Body), `"name":"skill"`)
}

func TestSkillsAndTheChecklistSurviveEveryCompaction(t *testing.T) {
	long := strings.Repeat("word ", 40000)
	items := map[string]any{"items": []map[string]string{{"text": "Tag the release", "status": "pending"}}}
	u := newUser(t, modeltest.Calls("skill", map[string]string{"name": "release"}).Calls("todo", items).Says(long).
		Fails(400, "prompt is too long").Answers(func() func(modeltest.Request) modeltest.Step {
		refuse := false
		return func(request modeltest.Request) modeltest.Step {
			switch text := request.Last().Text; {
			case strings.Contains(text, "Summarise this conversation"):
				return modeltest.Step{Text: "A summary."}
			case strings.HasSuffix(text, "third") && !refuse:
				refuse = true
				return modeltest.Step{Status: 400, Message: "prompt is too long"}
			}
			return modeltest.Step{Text: long}
		}
	}()))
	u.write(".claude/skills/release/SKILL.md", "---\ndescription: Releases\n---\nSign with the blue key.")
	u.write(".claude/skills/style/SKILL.md", "---\ndescription: Style\n---\nNever use the passive.")
	u.runs("send", "/style")
	for _, prompt := range []string{"second", "third"} {
		u.runs("send", "-c", prompt).notes("Compacting")
		request := string(u.model.LastRequest().Body)
		contains(t, "the request", request, "A summary.")
		for _, kept := range []string{"Sign with the blue key.", "Never use the passive.", "Tag the release"} {
			if count := strings.Count(request, kept); count != 1 {
				t.Errorf("after %q the request has %q %d times", prompt, kept, count)
			}
		}
	}
}
