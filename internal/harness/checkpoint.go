package harness

import (
	"context"
	"sync"

	"agent/internal/checkpoint"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/internal/undo"
)

// runCheckpoints is the progress of one run's checkpoints. Its lock is held while a state is taken.
type runCheckpoints struct {
	sync.Mutex
	// first is the state before the run's first call that can change files.
	first checkpoint.ID
	// failed stops further attempts, each of which would delay a call for nothing.
	failed bool
}

func (r *run) tracker() undo.Tracker {
	return undo.Tracker{Journal: r.Session, Workspace: r.Workspace, States: r.Checkpoints}
}

// changesFiles reports whether a call can change files on the agent's behalf. A tool that
// uses a channel changes only data that a server holds.
func (c *toolCall) changesFiles() bool {
	return !c.byUser && !c.tool.Effects.ReadOnly() && !c.tool.Effects.Has(tool.Sends) &&
		c.verdict.confinement != transcript.ReadOnlySandbox
}

// checkpointBefore takes the run's first state, once a call is about to change files. So a run
// that only reads takes none. If the state cannot be taken, the user is told and the call runs.
func (r *run) checkpointBefore(ctx context.Context, c *toolCall) error {
	if r.Checkpoints == nil || !c.changesFiles() {
		return nil
	}
	taken := &r.shared.checkpoints
	taken.Lock()
	defer taken.Unlock()
	if taken.first == "" && !taken.failed {
		first, err := r.Checkpoints.Take(ctx, r.Session.ID(), "")
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			taken.failed = true
			_, err = r.Session.Append(undo.FailureNotice(err))
			return err
		}
		taken.first = first
	}
	c.checkpoint = taken.first
	return nil
}

// checkpointAfter takes the state that a call has left, after an interrupt too. If the process is killed
// later in the run, that state tells the run's changes from those that the user makes before the restart.
func (r *run) checkpointAfter(ctx context.Context, c *toolCall) error {
	if c.checkpoint == "" {
		return nil
	}
	taken := &r.shared.checkpoints
	taken.Lock()
	defer taken.Unlock()
	if !taken.failed {
		state, err := r.Checkpoints.Take(context.WithoutCancel(ctx), r.Session.ID(), c.checkpoint)
		c.result.Checkpoint, taken.failed = string(state), err != nil // The run's end tries again, and reports an error.
	}
	return nil
}
