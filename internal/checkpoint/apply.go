package checkpoint

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// Span is the change that leads from one state to another.
type Span struct{ From, To ID }

// Problem is a path that was left as it is, and why, in words that follow "PATH: ".
type Problem struct{ Path, Why string }

// Choice narrows what Apply does. Either function may be nil.
type Choice struct {
	// Only reports whether to change a path. It is asked about files, links and folders. Whatever it says of a
	// folder, one is still made for a file that needs it, and removed with its last file if the span removes it.
	Only func(path string) bool
	// Force reports whether to overwrite a file whose changes cannot be merged. What base leaves out is never overwritten.
	Force func(path string) bool
}

// Apply returns the state that results from making the spans' changes in base, in order. To undo changes, give their
// spans newest first, with From and To swapped. Where base differs from a span's From, text is merged. A path that cannot
// be merged stays as in base, and is returned as a problem. A change to or from a path that is left out is passed over,
// and a folder stays if anything is left in it. Apply writes nothing: the state is only in this Store's memory until it is held.
func (s *Store) Apply(base ID, spans []Span, choice Choice) (ID, []Problem, error) {
	steps := make([]step, len(spans))
	for i, span := range spans {
		steps[i] = step{span.From.root(), span.To.root()}
	}
	a := &applier{store: s, choice: choice}
	root, err := a.mergeFolder("", steps, base.root())
	if err != nil {
		return "", nil, err
	}
	return idOf(root), sortProblems(a.problems), nil
}

func sortProblems(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

// step is what one span does to one path.
type step struct{ from, to Entry }

// joinSteps makes one step of those that follow on from each other, and drops those that then change nothing.
func joinSteps(steps []step) (joined []step) {
	for _, s := range steps {
		if last := len(joined) - 1; last >= 0 && joined[last].to == s.from {
			s.from, joined = joined[last].from, joined[:last]
		}
		if s.from != s.to {
			joined = append(joined, s)
		}
	}
	return joined
}

// narrowSteps returns the part of each step that part picks from its entries. It drops the steps in which
// that part does not change, and those whose change is unknown because one side is left out.
func narrowSteps(steps []step, part func(Entry) Entry) (narrowed []step) {
	for _, s := range steps {
		if s.from.Kind != LeftOut && s.to.Kind != LeftOut && part(s.from) != part(s.to) {
			narrowed = append(narrowed, step{part(s.from), part(s.to)})
		}
	}
	return narrowed
}

// applier merges trees. Each of its merge methods returns what a path holds once the steps are made in current.
type applier struct {
	store    *Store
	choice   Choice
	problems []Problem
}

func (a *applier) chooses(path string) bool { return a.choice.Only == nil || a.choice.Only(path) }

func (a *applier) merge(path string, steps []step, current Entry) (Entry, error) {
	if len(joinSteps(steps)) == 0 {
		return current, nil
	}
	file, fileErr := a.mergeFile(path, steps, current)
	folder, folderErr := a.mergeFolder(path, steps, current)
	switch err := cmp.Or(fileErr, folderErr); {
	case err != nil, current.Kind == LeftOut:
		return current, err
	case file.Kind != Absent && folder.Kind != Absent:
		a.problems = append(a.problems, Problem{path, "a file and a folder would both have this name"})
		return current, nil
	}
	return cmp.Or(file, folder), nil
}

// mergeFile returns a file, a link or an absent entry.
func (a *applier) mergeFile(path string, steps []step, current Entry) (Entry, error) {
	file := current.asFile()
	joined := joinSteps(narrowSteps(joinSteps(steps), Entry.asFile))
	if len(joined) == 0 || !a.chooses(path) {
		return file, nil
	}
	if current.Kind == LeftOut {
		a.problems = append(a.problems, Problem{path, fmt.Sprintf("checkpoints now leave it out (%s)", current.Reason)})
		return file, nil
	}
	merged, ok, err := a.replay(joined, file, false)
	if !ok && err == nil {
		// Single steps may still fit, as when the user has taken back the last of them.
		merged, ok, err = a.replay(narrowSteps(steps, Entry.asFile), file, false)
	}
	if !ok && err == nil && a.choice.Force != nil && a.choice.Force(path) {
		merged, ok, err = a.replay(joined, file, true)
	}
	switch {
	case ok, err != nil:
		return merged, err
	case file.Kind == Absent:
		a.problems = append(a.problems, Problem{path, "it has since been deleted"})
	default:
		a.problems = append(a.problems, Problem{path, "it has since been changed in a way that cannot be merged"})
	}
	return file, nil
}

// replay makes the steps in a file. With force, a step that cannot be merged replaces the file.
func (a *applier) replay(steps []step, file Entry, force bool) (merged Entry, ok bool, err error) {
	for _, s := range steps {
		if file == s.from || file == s.to {
			file = s.to
			continue
		}
		file, ok, err = a.mergeContent(s, file)
		if err != nil || !ok && !force {
			return Entry{}, false, err
		}
		if !ok {
			file = s.to
		}
	}
	return file, true, nil
}

func (a *applier) mergeContent(s step, current Entry) (merged Entry, ok bool, err error) {
	if s.from.Kind != File || s.to.Kind != File || current.Kind != File {
		return Entry{}, false, nil
	}
	base, baseErr := a.store.Read(s.from)
	changed, changedErr := a.store.Read(s.to)
	now, nowErr := a.store.Read(current)
	if err := cmp.Or(baseErr, changedErr, nowErr); err != nil {
		return Entry{}, false, err
	}
	data, ok := Merge(base.Data, changed.Data, now.Data)
	if !ok {
		return Entry{}, false, nil
	}
	return Entry{Kind: File, Mode: s.mergeMode(current.Mode), Size: int64(len(data)), object: a.store.objects.addUnsaved(data)}, true, nil
}

// mergeMode changes in a mode the bits that the step changes.
func (s step) mergeMode(mode fs.FileMode) fs.FileMode {
	changed := s.from.Mode ^ s.to.Mode
	return mode&^changed | s.to.Mode&changed
}

// mergeFolder returns a folder or an absent entry.
func (a *applier) mergeFolder(path string, steps []step, current Entry) (Entry, error) {
	children, err := a.mergeChildren(path, steps, current)
	if err != nil {
		return Entry{}, err
	}
	folder := current.asFolder()
	hadChildren := folder.Kind == Folder && folder.object != emptyTree
	chosen := path != "" && a.chooses(path)
	withoutContent := func(e Entry) Entry { return Entry{Kind: e.asFolder().Kind, Mode: e.asFolder().Mode} }
	for _, s := range joinSteps(narrowSteps(joinSteps(steps), withoutContent)) {
		switch {
		case s.to.Kind == Absent && len(children) == 0 && (chosen || hadChildren):
			folder = Entry{}
		case !chosen:
		case s.from.Kind == Absent && folder.Kind == Absent:
			folder = s.to
		case s.from.Kind == Folder && s.to.Kind == Folder && folder.Kind == Folder:
			folder.Mode = s.mergeMode(folder.Mode)
		}
	}
	for _, s := range steps {
		if len(children) > 0 && folder.Kind == Absent {
			folder = cmp.Or(s.to.asFolder(), s.from.asFolder())
		}
	}
	if folder.Kind == Folder {
		folder.object = a.store.objects.addUnsaved(children.encode())
	}
	return folder, nil
}

func (a *applier) mergeChildren(path string, steps []step, current Entry) (tree, error) {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.from == s.to })
	trees := map[Entry]tree{}
	for _, s := range append(steps, step{current, current}) {
		for _, entry := range []Entry{s.from, s.to} {
			if _, read := trees[entry]; read {
				continue
			}
			children, err := a.store.objects.tree(entry)
			if err != nil {
				return nil, err
			}
			trees[entry] = children
		}
	}
	childOf := func(parent Entry, name string) Entry {
		if parent.Kind == LeftOut {
			return parent // Nothing is known of what it holds.
		}
		return trees[parent].find(name)
	}
	var merged tree
	inner := make([]step, len(steps))
	for name := range namesIn(slices.Collect(maps.Values(trees))...) {
		for i, s := range steps {
			inner[i] = step{childOf(s.from, name), childOf(s.to, name)}
		}
		entry, err := a.merge(join(path, name), inner, childOf(current, name))
		if err != nil {
			return nil, err
		}
		if entry.Kind != Absent {
			merged = append(merged, child{name, entry})
		}
	}
	return merged, nil
}
