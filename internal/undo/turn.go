package undo

import (
	"fmt"
	"slices"

	"agent/internal/checkpoint"
	"agent/internal/transcript"
	"agent/store"
)

// maxLeftOut is how many left-out paths a Result lists.
const maxLeftOut = 100

// FailureNotice tells the user that a checkpoint could not be taken.
func FailureNotice(cause error) transcript.Notice {
	return transcript.Notice{Text: fmt.Sprint("What commands change in this turn may be missing from /diff and /rewind: ", cause)}
}

// EndTurn returns what the turn that began at the record start has changed, for the turn's Result. It is
// also used after a crash. hasJobs says that background commands may have changed files since the last call.
// Errors are told to the user, since they must not fail a turn whose work is done.
func (t Tracker) EndTurn(start uint64, hasJobs bool) transcript.Changes {
	changes := transcript.Changes{ChangedFiles: []string{}}
	events, err := t.Journal.Records(start-1, store.End)
	if err != nil {
		return changes // Committing the Result reports the damage.
	}
	last, err := t.lastState(events, hasJobs)
	if err != nil {
		_, _ = t.Journal.Append(FailureNotice(err)) // Committing the Result reports a full disk.
	}
	changes.Checkpoint = string(last)
	line, err := t.timelineOf(append(events, transcript.Event{Seq: store.End, Body: transcript.Result{Changes: changes}}), true)
	if err == nil {
		err = t.summarise(line, &changes)
	}
	if err != nil {
		_, _ = t.Journal.Append(FailureNotice(err))
	}
	return changes
}

// lastState returns the state at a turn's end, or "" if the turn has no first state. That is the
// state after the last call, unless something may have changed files since that state was taken.
func (t Tracker) lastState(turn []transcript.Event, hasJobs bool) (checkpoint.ID, error) {
	var first, last checkpoint.ID
	for _, e := range turn {
		switch body := e.Body.(type) {
		case transcript.ToolStart:
			if body.Checkpoint != "" {
				first, last = checkpoint.ID(body.Checkpoint), ""
			}
		case transcript.Notice:
			if body.Hook.Event != "" { // A hook may have changed files.
				last = ""
			}
		case transcript.ToolResult:
			// Subagents run side by side, so their results need not be in the order of their states.
			if body.Checkpoint != "" && e.Actor == "" {
				last = checkpoint.ID(body.Checkpoint)
			}
		}
	}
	if last != "" && !hasJobs || !t.has(first) {
		return last, nil
	}
	return t.take(first)
}

// summarise fills in the paths and the counts of changes.
func (t Tracker) summarise(line timeline, changes *transcript.Changes) error {
	// Counting lines reads every file, which must not hold up the end of a turn for long.
	const maxCountedFiles, maxCountedBytes = 5000, 64 << 20
	files, err := t.madeIn(line)
	if err != nil {
		return err
	}
	changes.LeftOut = line.leftOut[:min(len(line.leftOut), maxLeftOut)]
	changes.MoreLeftOut = len(line.leftOut) - len(changes.LeftOut)
	var size int64
	for _, file := range files {
		changes.ChangedFiles = append(changes.ChangedFiles, file.path)
		size += file.size
	}
	if len(files) > maxCountedFiles || size > maxCountedBytes {
		return nil
	}
	for _, file := range files {
		before, after, err := file.read()
		if err != nil {
			return err
		}
		patch := checkpoint.NewPatch(file.path, before, after)
		changes.LinesAdded += patch.Added
		changes.LinesRemoved += patch.Removed
	}
	return nil
}

// ChangedTurns returns the User records of the turns that changed files, oldest first.
func (t Tracker) ChangedTurns() ([]transcript.Event, error) {
	results, err := store.All[transcript.Result](t.Journal)
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	for _, e := range results {
		result := e.Body.(transcript.Result)
		changed[result.MessageID] = len(result.ChangedFiles)+len(result.LeftOut) > 0
	}
	prompts, err := store.All[transcript.User](t.Journal)
	return slices.DeleteFunc(prompts, func(e transcript.Event) bool { return !changed[e.Body.(transcript.User).ID] }), err
}
