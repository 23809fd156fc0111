package store

import (
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Subagent returns the records so far of a subagent and of those that it started.
func (s *Session) Subagent(actor string) ([]transcript.Event, error) {
	return query(s, func(tx *bolt.Tx) ([]transcript.Event, error) {
		tasks, err := all[transcript.Task](tx, End)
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

// Spending is a session's total usage, and how full its context window is, at one record.
type Spending struct {
	Usage   transcript.Usage   `json:"usage"`
	Context transcript.Context `json:"context"`
}

// Spending returns the totals at the record through, counted on from the last Result before it. A reader
// cannot always get them from a Span, which may hold no Result.
func (s *Session) Spending(through uint64) (Spending, error) {
	result, err := query(s, func(tx *bolt.Tx) (uint64, error) { return seqBefore[transcript.Result](tx, min(through, End-1)+1), nil })
	if err != nil {
		return Spending{}, err
	}
	events, err := s.Records(max(result, 1)-1, through)
	var fold transcript.Fold
	for _, e := range events {
		fold.Apply(e)
	}
	return Spending{fold.Usage, fold.Context}, err
}

// Media returns the records that carry media, oldest first.
func (s *Session) Media() (events []transcript.Event, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		for _, find := range []func(*bolt.Tx, uint64) ([]transcript.Event, error){
			all[transcript.User], all[transcript.Steer], all[transcript.ToolResult], all[transcript.Delivery],
		} {
			found, err := find(tx, End)
			if err != nil {
				return err
			}
			events = append(events, slices.DeleteFunc(found, func(e transcript.Event) bool { return len(e.Files()) == 0 })...)
		}
		return nil
	})
	slices.SortFunc(events, bySeq)
	return events, err
}
