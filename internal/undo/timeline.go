package undo

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/checkpoint"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// timeline is the changes that some turns and rewinds made, oldest first.
type timeline struct {
	spans []checkpoint.Span
	// edits has the recorded edits of each file that some span does not cover. The spans are not used for these files.
	edits map[string][]editStep
	// uncovered says why the checkpoints lack a file in edits. It is empty if there was no checkpoint to look in.
	uncovered map[string]checkpoint.Reason
	// contents has what the journal keeps of edited files, by digest.
	contents map[string]transcript.File
	// leftOut lists the paths that changed, and that neither source covers.
	leftOut []transcript.LeftOut
	// missing says that some span is not in the store.
	missing bool
}

func (t Tracker) readTimeline(scope session.Scope) (timeline, error) {
	events, err := t.Journal.Records(max(scope.From, 1)-1, store.End)
	if err != nil {
		return timeline{}, err
	}
	return t.timelineOf(events, scope.OneTurn)
}

// period is what one turn or one rewind recorded.
type period struct {
	span checkpoint.Span
	// through is the record that names span.To. An edit after it is not in the span.
	through uint64
	edits   []editStep
}

// timelineOf builds the timeline of some records or, with oneTurn, of the turn with which they begin.
func (t Tracker) timelineOf(events []transcript.Event, oneTurn bool) (timeline, error) {
	line := timeline{edits: map[string][]editStep{}, uncovered: map[string]checkpoint.Reason{}, contents: map[string]transcript.File{}}
	periods := periodsIn(events)
	for _, p := range periods { // A later edit's record may be the only one to hold what an earlier edit wrote.
		for _, step := range p.edits {
			for _, content := range []*transcript.File{step.Before, step.After} {
				if content != nil {
					line.contents[content.SHA256] = *content
				}
			}
		}
	}
	if oneTurn {
		periods = periods[:min(len(periods), 1)]
	}
	for _, p := range periods {
		if err := t.addPeriod(&line, p); err != nil {
			return line, err
		}
	}
	maps.DeleteFunc(line.edits, func(path string, _ []editStep) bool {
		_, needed := line.uncovered[path]
		return !needed
	})
	line.leftOut = slices.DeleteFunc(line.leftOut, func(out transcript.LeftOut) bool { return !line.bySpans(out.Path) })
	slices.SortFunc(line.leftOut, func(a, b transcript.LeftOut) int { return strings.Compare(a.Path, b.Path) })
	line.leftOut = slices.CompactFunc(line.leftOut, func(a, b transcript.LeftOut) bool { return a.Path == b.Path })
	return line, nil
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

func (t Tracker) addPeriod(line *timeline, p *period) error {
	usable := false
	if p.span.From != "" && p.span.To != "" {
		err := checkpoint.ErrMissing
		if t.States != nil {
			err = t.addSpan(line, p.span)
		}
		if err != nil && !errors.Is(err, checkpoint.ErrMissing) {
			return err
		}
		usable, line.missing = err == nil, line.missing || err != nil
	}
	for _, step := range p.edits {
		line.edits[step.Path] = append(line.edits[step.Path], step)
		covered, reason := false, checkpoint.Reason("")
		if usable && step.seq < p.through {
			covered, reason = t.covers(step.Path, p.span.From, p.span.To)
		}
		if !covered {
			line.uncovered[step.Path] = cmp.Or(reason, line.uncovered[step.Path])
		}
	}
	return nil
}

// addSpan appends a span. If nothing happened since the previous one, it joins the two, which
// saves a merge and lets a turn and its rewind cancel out.
func (t Tracker) addSpan(line *timeline, span checkpoint.Span) error {
	diff, err := t.States.Compare(span.From, span.To)
	if err != nil {
		return err
	}
	line.leftOut = append(line.leftOut, leftOutOf(diff.LeftOut)...)
	if n := len(line.spans); n > 0 && line.spans[n-1].To == span.From {
		line.spans[n-1].To = span.To
	} else {
		line.spans = append(line.spans, span)
	}
	return nil
}

// covers reports whether each of the states says what is at a path. If one leaves it out, covers says why.
func (t Tracker) covers(path string, states ...checkpoint.ID) (bool, checkpoint.Reason) {
	if !filepath.IsLocal(path) {
		return false, ""
	}
	for _, state := range states {
		if entry, err := t.States.Lookup(state, path); err != nil || entry.Kind == checkpoint.LeftOut {
			return false, entry.Reason
		}
	}
	return true, ""
}

// bySpans reports whether a path's changes are taken from the spans, and not from the edits.
func (line timeline) bySpans(path string) bool { return line.edits[path] == nil }

// editedPaths returns the keys of edits in order.
func (line timeline) editedPaths() []string { return slices.Sorted(maps.Keys(line.edits)) }

// lastState returns the state after the last span. There must be one.
func (line timeline) lastState() checkpoint.ID { return line.spans[len(line.spans)-1].To }

// backwards returns the spans that undo the timeline.
func (line timeline) backwards() (spans []checkpoint.Span) {
	for _, span := range slices.Backward(line.spans) {
		spans = append(spans, checkpoint.Span{From: span.To, To: span.From})
	}
	return spans
}

func leftOutOf(omissions []checkpoint.Omission) (paths []transcript.LeftOut) {
	for _, o := range omissions {
		paths = append(paths, transcript.LeftOut{Path: o.Path, Reason: string(o.Reason)})
	}
	return paths
}
