package store

import (
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/session"
	"agent/internal/transcript"
)

// Span returns the records just before the sequence number before, enough for about that many entries on
// screen. If before is End, it returns the end of the session, followed by the queued messages.
func (s *Session) Span(before uint64, entries int) (transcript.Span, error) {
	return query(s, func(tx *bolt.Tx) (transcript.Span, error) { return readSpan(tx, before, entries) })
}

func readSpan(tx *bolt.Tx, before uint64, entries int) (transcript.Span, error) {
	span := transcript.Span{
		Head:    tx.Bucket(recordsBucket).Sequence(),
		Epoch:   max(lastSeq(tx, End, transcript.Compaction{}), lastSeq(tx, End, transcript.Rewind{})),
		Running: lastSeq(tx, End, transcript.User{}) > lastSeq(tx, End, transcript.Result{}),
	}
	compaction, rewinds, err := currentWindow(tx)
	if err != nil {
		return span, err
	}
	summary, _ := compaction.Body.(transcript.Compaction)
	top := summary.Through

	// A span must include the reply of every result in it, which is as far back as needed. At the end of a
	// running session it must also include the last reply, whose calls may still be open.
	seq, needed, open := min(max(before, 1)-1, span.Head), uint64(End), before == End && span.Running
	for ; seq > top && (entries > 0 || open || seq >= needed); seq-- {
		e, err := record(tx, seq)
		if err != nil {
			return span, err
		}
		if _, stays := e.Body.(transcript.Delivery); !stays && rewinds.Undo(seq) {
			continue
		}
		if e.Actor != "" { // A subagent's record counts as part of the call that started it.
			span.Events = append(span.Events, e)
			continue
		}
		switch body := e.Body.(type) {
		case transcript.Queued, transcript.Withdrawn, transcript.Compaction:
			continue
		case transcript.User:
			entries, open = entries-1, false
		case transcript.Assistant:
			entries, open = entries-max(len(body.Calls), 1), false
		case transcript.ToolResult:
			needed = min(needed, body.Anchor.Seq)
		case transcript.Delivery, transcript.Notice, transcript.Setting, transcript.Steer, transcript.Rewind:
			entries--
		}
		span.Events = append(span.Events, e)
	}
	slices.Reverse(span.Events)

	if seq > top {
		span.Before = seq + 1
	} else if top > 0 {
		earlier, err := readIndexed(tx, top, transcript.Delivery{})
		if err != nil {
			return span, err
		}
		span.Events = slices.Concat(earlier, span.Events, []transcript.Event{compaction})
	}
	if before != End {
		return span, nil
	}
	queue, err := queued(tx)
	span.Events = append(span.Events, queue...)
	return span, err
}

// Window returns the compaction that starts the model's context, or zero if there is none, and all rewinds.
func (s *Session) Window() (summary transcript.Compaction, rewinds transcript.Rewinds, err error) {
	compaction, err := query(s, func(tx *bolt.Tx) (compaction transcript.Event, err error) {
		compaction, rewinds, err = currentWindow(tx)
		return compaction, err
	})
	summary, _ = compaction.Body.(transcript.Compaction)
	return summary, rewinds, err
}

func currentWindow(tx *bolt.Tx) (compaction transcript.Event, rewinds transcript.Rewinds, err error) {
	rewinds, err = readIndexed(tx, End, transcript.Rewind{})
	if err != nil {
		return compaction, nil, err
	}
	seq := lastSeq(tx, End, transcript.Compaction{})
	for rewinds.Undo(seq) {
		seq = lastSeq(tx, seq, transcript.Compaction{})
	}
	if seq != 0 {
		compaction, err = recordAt(tx, seq, transcript.Compaction{})
	}
	return compaction, rewinds, err
}

// Subagent returns the records so far of a subagent and of those that it started.
func (s *Session) Subagent(actor string) ([]transcript.Event, error) {
	return query(s, func(tx *bolt.Tx) ([]transcript.Event, error) {
		tasks, err := readIndexed(tx, End, transcript.Task{})
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(tasks, func(e transcript.Event) bool { return e.Actor == actor })
		if at < 0 {
			return nil, fmt.Errorf("subagent %.40q %w", actor, ErrNotFound)
		}
		return readSubagent(tx, tasks[at])
	})
}

func readSubagent(tx *bolt.Tx, start transcript.Event) ([]transcript.Event, error) {
	events, call := []transcript.Event{start}, start.Body.(transcript.Task).Anchor
	actors, kept := map[string]bool{start.Actor: true}, map[uint64]bool{}
	for seq := start.Seq + 1; seq <= tx.Bucket(recordsBucket).Sequence(); seq++ {
		e, err := record(tx, seq)
		if err != nil {
			return nil, err
		}
		switch body := e.Body.(type) {
		case transcript.Task:
			actors[e.Actor] = kept[body.Anchor.Seq]
		case transcript.ToolResult:
			if body.Anchor == call {
				return events, nil
			}
		}
		if actors[e.Actor] {
			events, kept[seq] = append(events, e), true
		}
	}
	return events, nil
}

// Spending returns the totals at the record through, counted on from the last Result before it. A reader
// cannot always get them from a Span, which may hold no Result.
func (s *Session) Spending(through uint64) (session.Spending, error) {
	result, err := query(s, func(tx *bolt.Tx) (uint64, error) { return lastSeq(tx, min(through, End-1)+1, transcript.Result{}), nil })
	if err != nil {
		return session.Spending{}, err
	}
	events, err := s.Records(max(result, 1)-1, through)
	var fold transcript.Fold
	for _, e := range events {
		fold.Apply(e)
	}
	return session.Spending{Usage: fold.Usage, Context: fold.Context}, err
}
