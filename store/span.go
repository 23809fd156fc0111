package store

import (
	"cmp"
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Span returns about so many entries' worth of the records before a sequence
// number or, for End, the session's end with its queue.
func (s *Session) Span(before uint64, entries int) (span transcript.Span, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		span, err = readSpan(tx, before, entries)
		return err
	})
	return span, err
}

func readSpan(tx *bolt.Tx, before uint64, entries int) (transcript.Span, error) {
	span := transcript.Span{
		Head: tx.Bucket(recordsBucket).Sequence(), Epoch: lastSeq[transcript.Compaction](tx),
		Running: lastSeq[transcript.User](tx) > lastSeq[transcript.Result](tx),
	}
	var compaction transcript.Event
	var top uint64
	if span.Epoch != 0 {
		var err error
		if compaction, err = recordAt[transcript.Compaction](tx, span.Epoch); err != nil {
			return span, err
		}
		top = compaction.Body.(transcript.Compaction).Through
	}

	// A span reaches back to every call that it refers to, and the end of a
	// running session to the calls that are still open.
	seq, needed, open := min(max(before, 1)-1, span.Head), uint64(End), before == End && span.Running
	for ; seq > top && (entries > 0 || open || seq >= needed); seq-- {
		e, err := record(tx, seq)
		if err != nil {
			return span, err
		}
		if e.Actor != "" { // it counts with the call that started its subagent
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
		case transcript.Delivery, transcript.Notice, transcript.Setting:
			entries--
		}
		span.Events = append(span.Events, e)
	}
	slices.Reverse(span.Events)

	if seq > top {
		span.Before = seq + 1
	} else if top > 0 {
		earlier, err := all[transcript.Delivery](tx, top)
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

// Media returns the records that carry media, oldest first.
func (s *Session) Media() (events []transcript.Event, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		for _, find := range []func(*bolt.Tx, uint64) ([]transcript.Event, error){
			all[transcript.User], all[transcript.ToolResult], all[transcript.Delivery],
		} {
			found, err := find(tx, End)
			if err != nil {
				return err
			}
			events = append(events, slices.DeleteFunc(found, func(e transcript.Event) bool { return len(e.Files()) == 0 })...)
		}
		return nil
	})
	slices.SortFunc(events, func(a, b transcript.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return events, err
}
