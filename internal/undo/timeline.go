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
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// timeline is the changes that some turns and rewinds made, oldest first.
type timeline struct {
	spans []checkpoint.Span
	// edits has all the changes of each file with an edit that no span covers. For these files, what
	// the spans do cover has been turned into edits too, and the spans are not used.
	edits map[string][]editStep
	// uncovered says why the checkpoints lack a file in edits. It is empty if there was no checkpoint to look in.
	uncovered map[string]checkpoint.Reason
	// contents loads the known contents of the files in edits, by digest.
	contents map[string]func() ([]byte, error)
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

// timelineOf builds the timeline of some records or, with oneTurn, of the turn with which they begin.
func (t Tracker) timelineOf(events []transcript.Event, oneTurn bool) (timeline, error) {
	line := timeline{edits: map[string][]editStep{}, uncovered: map[string]checkpoint.Reason{}, contents: map[string]func() ([]byte, error){}}
	periods := periodsIn(events)
	for _, p := range periods { // A later edit's record may be the only one to hold what an earlier edit wrote.
		for _, step := range p.edits {
			t.addContent(&line, step.Before)
			t.addContent(&line, step.After)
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
	for path := range line.uncovered {
		for _, p := range periods {
			if err := t.addEdits(&line, p, path); err != nil {
				return line, err
			}
		}
	}
	line.leftOut = slices.DeleteFunc(line.leftOut, func(out transcript.LeftOut) bool { return !line.bySpans(out.Path) })
	slices.SortFunc(line.leftOut, func(a, b transcript.LeftOut) int { return strings.Compare(a.Path, b.Path) })
	line.leftOut = slices.CompactFunc(line.leftOut, func(a, b transcript.LeftOut) bool { return a.Path == b.Path })
	return line, nil
}

func (t Tracker) addContent(line *timeline, kept *transcript.File) {
	if kept == nil {
		return
	}
	line.contents[kept.SHA256] = func() ([]byte, error) {
		file, err := t.Journal.File(kept.ID)
		if errors.Is(err, store.ErrNotFound) {
			err = errLost
		}
		return file.Data, err
	}
}

// addPeriod adds a period's span, and notes the edited files that it does not cover.
func (t Tracker) addPeriod(line *timeline, p *period) error {
	if p.span.From != "" && p.span.To != "" {
		err := checkpoint.ErrMissing
		if t.States != nil {
			err = t.addSpan(line, p.span)
		}
		if err != nil && !errors.Is(err, checkpoint.ErrMissing) {
			return err
		}
		p.stored, line.missing = err == nil, line.missing || err != nil
	}
	for _, step := range p.edits {
		covered, reason := false, checkpoint.Reason("")
		if p.stored && step.seq < p.through {
			covered, reason = t.covers(step.Path, p.span.From, p.span.To)
		}
		if !covered {
			line.uncovered[step.Path] = cmp.Or(reason, line.uncovered[step.Path])
		}
	}
	return nil
}

// addEdits adds what a period did to one file. If the period's span covers the file, it stands for the edits made within it.
func (t Tracker) addEdits(line *timeline, p *period, path string) error {
	var spanned uint64
	if p.stored && filepath.IsLocal(path) {
		before, beforeErr := t.States.Lookup(p.span.From, path)
		after, afterErr := t.States.Lookup(p.span.To, path)
		if errors.Join(beforeErr, afterErr) == nil && isFileOrAbsent(before) && isFileOrAbsent(after) {
			spanned = p.through
			if err := t.addStoredEdit(line, path, before, after); err != nil {
				return err
			}
		}
	}
	for _, step := range p.edits {
		if step.Path == path && step.seq > spanned {
			line.edits[path] = append(line.edits[path], step)
		}
	}
	return nil
}

func isFileOrAbsent(entry checkpoint.Entry) bool {
	return entry.Kind == checkpoint.File || entry.Kind == checkpoint.Absent
}

func (t Tracker) addStoredEdit(line *timeline, path string, before, after checkpoint.Entry) error {
	if before == after {
		return nil
	}
	var digests [2]string
	for i, entry := range []checkpoint.Entry{before, after} {
		version, err := t.States.Read(entry)
		if err != nil {
			return err
		}
		digests[i] = content{version.Data, entry.Kind == checkpoint.File}.digest()
		line.contents[digests[i]] = func() ([]byte, error) { return version.Data, nil } //nolint:unparam // Other contents are read when they are needed, and that can fail.
	}
	step := editStep{Edit: transcript.Edit{Path: path, AfterSHA256: digests[1]}, certain: true}
	if before.Kind == checkpoint.File {
		step.Before = &transcript.File{SHA256: digests[0]}
	}
	line.edits[path] = append(line.edits[path], step)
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

// states returns both states of each span, oldest first.
func (line timeline) states() (states []checkpoint.ID) {
	for _, span := range line.spans {
		states = append(states, span.From, span.To)
	}
	return states
}

// backwards returns the spans that undo the timeline.
func (line timeline) backwards() (spans []checkpoint.Span) {
	for _, span := range slices.Backward(line.spans) {
		spans = append(spans, checkpoint.Span{From: span.To, To: span.From})
	}
	return spans
}

// leftOutOf returns the omissions that the user is told of. Files that are made only to be shown are meant to be ignored.
func leftOutOf(omissions []checkpoint.Omission) (paths []transcript.LeftOut) {
	for _, o := range omissions {
		if o.Reason == checkpoint.Ignored && strings.Contains("/"+o.Path, "/"+tool.ShowDir+"/") {
			continue
		}
		paths = append(paths, transcript.LeftOut{Path: o.Path, Reason: string(o.Reason)})
	}
	return paths
}
