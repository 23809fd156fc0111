//go:build linux

package e2e

import "testing"

func TestACommitInTheSandboxGoesToTheWorktreesBranch(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		w.commitAFile()
		w.SucceedsInAuto(`echo b > b.txt && git add b.txt && git -c user.name=Test -c user.email=test@example.com commit -qm Second &&
			{ ! cat "$XDG_DATA_HOME"/agent/sessions/*/*.json && ! touch "$XDG_DATA_HOME"/agent/settings/new && ! touch `+w.dir+`/b.txt; } 2>/dev/null`, "--worktree=w")
		equal(t, "the branch's last commit", w.Git("log", "-1", "--format=%s", "agent-w"), "Second")
		equal(t, "the checkout's status", w.Git("status", "--short", "--branch"), "## topic")

		w.SucceedsInAuto("git worktree prune")
		w.Run("worktrees", "list").Prints("1 unmerged commit")
	})
}
