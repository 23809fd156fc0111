//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// WriteOwn puts a file in the user's config folder.
func (w *world) WriteOwn(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.home, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(w.t, os.WriteFile(path, []byte(text), 0o600))
}

func TestInstructionsSkillsAndPromptFilesReachTheModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("skill", args{"name": "release"}).Says("Done."))
	w.WriteOwn("AGENTS.md", "Be brief.")
	w.WriteOwn("skills/release/SKILL.md", "\uFEFF---\r\ndescription: Use when: tagging\r\n---\r\nFollow the checklist.\r\n")
	w.Write("CLAUDE.md", []byte("Use tabs."))
	w.Write(".claude/commands/ship.md", []byte("\xFF\xFES\x00h\x00i\x00p\x00 \x00$\x001\x00\r\x00\n\x00"))
	w.Write(".agents/skills/broken/SKILL.md", []byte("---\nname: broken"))

	w.Run("send", "/ship v2").Prints("Done.", ".agents/skills/broken/SKILL.md is left out")
	first, second := w.model.Requests()[0], w.model.Requests()[1]
	requireInOrder(t, first.Messages[0].Text, "Be brief.", "Use tabs.")
	requireInOrder(t, string(first.Body), "release: Use when: tagging")
	equal(t, "the message", first.Last().Text, "Ship v2")
	equal(t, "that the skill is loaded before its call", strings.Contains(string(first.Body), "checklist"), false)
	requireInOrder(t, second.Last().Text, "Follow the checklist.", "skills/release")
}

func TestOfTheConfigFolderOnlyASkillsFilesAreReadUnasked(t *testing.T) {
	t.Parallel()
	paths := make(chan string, 2)
	w := newWorld(t, model.Answers(func(model.Request) model.Step {
		select {
		case path := <-paths:
			return model.Step{Calls: []model.Call{{Name: "read", Arguments: fmt.Sprintf(`{"path":%q}`, path)}}}
		default:
			return model.Step{Text: "Done."}
		}
	}))
	w.WriteOwn("skills/release/SKILL.md", "Follow checklist.md.")
	for _, name := range []string{"skills/release/checklist.md", "notes.md"} {
		w.WriteOwn(name, "The text of "+name)
		paths <- filepath.Join(w.home, name)
	}
	results := only[transcript.ToolResult](w.Start("send", "--json", "go").Exits(3).Events())
	equal(t, "reading the skill's file", results[0].State, transcript.CallOK)
	equal(t, "reading another file", results[1].State, transcript.CallBlocked)
}
