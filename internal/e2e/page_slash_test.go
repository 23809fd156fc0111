//go:build unix

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestThePageOffersAndSendsSlashCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.Write(".claude/commands/git/commit.md", []byte("---\ndescription: Commit <b>it</b>\nargument-hint: [WHY]\n---\nCommit because $1."))
	w.Write(".claude/skills/deploy/SKILL.md", []byte("---\ndescription: Ship to production\n---\nDeploy it."))

	tab := w.OpenCompanion().WithAxe().Composer().Type("/").Sees("/deploy", "/git:commit [WHY]", "Commit <b>it</b>").IsAccessible("the menu of commands")
	tab.Type(kb.ArrowDown + kb.Enter).HasDraft("/git:commit ").Lacks("/deploy")
	tab.Type("tests" + kb.Enter).Sees("re: Commit because tests.").HasDraft("")
	tab.Type("/dep").Counts("#slash-menu li", 1).Type(kb.Escape).Counts("#slash-menu li", 0).Type(kb.Enter).Sees("re: /dep")
}
