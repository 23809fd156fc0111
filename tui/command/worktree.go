package command

import (
	"context"
	"errors"

	"agent/internal/session"
)

// openWorktree switches to a new session in a new worktree. For an empty name, one is made up.
func (s switcher) openWorktree(name string) error {
	switch {
	case s.NewWorktree == nil:
		return errors.New("the demo's workspace is temporary, so it has no worktrees")
	case s.compaction.Running():
		return errors.New("this session is being compacted: wait for that, or cancel it with Esc")
	}
	s.Scope.Await("Making the worktree", func(ctx context.Context) (func(), error) {
		dir, notes, err := s.NewWorktree(ctx, name)
		if err != nil {
			return nil, err
		}
		next, err := s.Host.Open(context.WithoutCancel(ctx), session.Open{Workspace: dir})
		return func() { s.leaveFor(next, notes...) }, err
	})
	return nil
}
