package store

import (
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Span returns the records just before the sequence number before, enough for about that many entries on
// screen. If before is End, it returns the end of the session, followed by the queued messages.
func (s *Session) Span(before uint64, entries int) (transcript.Span, error) {
	return query(s, func(tx *bolt.Tx) (transcript.Span, error) { return readSpan(tx, before, entries) })
}

func readSpan(tx *bolt.Tx, before uint64, entries int) (transcript.Span, error) {
	span := transcript.Span{
		Head: tx.Bucket(recordsBucket).Sequence(), Epoch: max(lastSeq[transcript.Compaction](tx), lastSeq[transcript.Rewind](tx)),
		Running: lastSeq[transcript.User](tx) > lastSeq[transcript.Result](tx),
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
	rewinds, err = all[transcript.Rewind](tx, End)
	if err != nil {
		return compaction, nil, err
	}
	seq := lastSeq[transcript.Compaction](tx)
	for rewinds.Undo(seq) {
		seq = seqBefore[transcript.Compaction](tx, seq)
	}
	if seq != 0 {
		compaction, err = recordAt[transcript.Compaction](tx, seq)
	}
	return compaction, rewinds, err
}
