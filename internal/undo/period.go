package undo

import (
	"cmp"

	"agent/internal/checkpoint"
	"agent/internal/transcript"
)

// period is what one turn or one rewind recorded.
type period struct {
	span checkpoint.Span
	// through is the record that names span.To. An edit after it is not in the span.
	through uint64
	edits   []editStep
	// stored says that both states of the span are in the store.
	stored bool
}

// periodsIn splits records into turns and rewinds.
func periodsIn(events []transcript.Event) (periods []*period) {
	states := map[transcript.Anchor]transcript.State{}
	for _, e := range events {
		if result, ok := e.Body.(transcript.ToolResult); ok {
			states[result.Anchor] = result.State
		}
	}
	p := &period{}
	reach := func(e transcript.Event, state string) {
		if state != "" {
			p.span.To, p.through = checkpoint.ID(state), e.Seq
		}
	}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.User:
			p = &period{}
			periods = append(periods, p)
		case transcript.ToolStart:
			p.span.From = cmp.Or(p.span.From, checkpoint.ID(body.Checkpoint))
			if state := states[body.Anchor]; body.Edit != nil && state != transcript.CallFailed {
				p.edits = append(p.edits, editStep{*body.Edit, e.Seq, state == transcript.CallOK})
			}
		case transcript.ToolResult:
			reach(e, body.Checkpoint)
		case transcript.Result:
			reach(e, body.Checkpoint)
		case transcript.Rewind:
			p = &period{span: checkpoint.Span{From: checkpoint.ID(body.Checkpoint), To: checkpoint.ID(body.Target)}}
			for _, edit := range body.Edits { // These are outside the span, so they come after p.through.
				p.edits = append(p.edits, editStep{Edit: edit, seq: e.Seq})
			}
			periods = append(periods, p)
		case transcript.Notice:
			if body.Restored != nil {
				p.span.To = cmp.Or(checkpoint.ID(body.Restored.Checkpoint), p.span.To)
			}
		}
	}
	return periods
}
