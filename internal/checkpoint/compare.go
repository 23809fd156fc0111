package checkpoint

import (
	"cmp"
	"slices"
	"strings"
)

// Change is a path that differs between two states. Paths are relative to the workspace, with forward slashes.
type Change struct {
	Path          string
	Before, After Entry
}

// Omission is a path that a state leaves out. The path of a folder ends with a slash.
type Omission struct {
	Path   string
	Reason Reason
}

// Diff is the difference between two states. Each list is sorted by path.
type Diff struct {
	// Files are the files and links that changed. Both sides are a File, a Link or Absent.
	Files []Change
	// Folders are the folders that were created or removed, or whose mode changed. Both sides are a Folder or Absent.
	Folders []Change
	// LeftOut are the paths that changed too, but that one of the states leaves out, except what is Internal.
	// A .git that is gone is listed too. A change inside a folder that is left out is not noticed.
	LeftOut []Omission
}

// Compare returns what changed from one state to another. Its cost follows the size of the change.
func (s *Store) Compare(from, to ID) (Diff, error) {
	var diff Diff
	if from == to {
		_, err := s.objects.tree(from.root())
		return diff, err
	}
	if err := s.compareFolders(&diff, "", from.root(), to.root()); err != nil {
		return Diff{}, err
	}
	byPath := func(a, b Change) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(diff.Files, byPath)
	slices.SortFunc(diff.Folders, byPath)
	sortOmissions(diff.LeftOut)
	return diff, nil
}

func (s *Store) compareFolders(diff *Diff, path string, before, after Entry) error {
	if before.Kind == after.Kind && before.object == after.object {
		return nil
	}
	old, oldErr := s.objects.tree(before)
	fresh, freshErr := s.objects.tree(after)
	if err := cmp.Or(oldErr, freshErr); err != nil {
		return err
	}
	for name := range namesIn(old, fresh) {
		if before, after := old.find(name), fresh.find(name); before != after {
			if err := s.compareEntries(diff, join(path, name), before, after); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) compareEntries(diff *Diff, path string, before, after Entry) error {
	switch _, name := split(path); {
	case isGit(name) && after.Kind == Absent:
		diff.LeftOut = append(diff.LeftOut, omissionOf(path, before))
		return nil
	case after.Kind == LeftOut:
		diff.LeftOut = appendOmission(diff.LeftOut, path, after)
		return nil
	case before.Kind == LeftOut:
		diff.LeftOut = appendOmission(diff.LeftOut, path, before)
		return nil
	case before.asFile() == after.asFile():
	case (before.Kind == File || after.Kind == File) && s.IsSecret(path):
		// The file was recorded before the rule that makes it secret.
		diff.LeftOut = append(diff.LeftOut, Omission{path, Secret})
	default:
		diff.Files = append(diff.Files, Change{path, before.asFile(), after.asFile()})
	}
	before, after = before.asFolder(), after.asFolder()
	if before.Kind != after.Kind || before.Mode != after.Mode {
		diff.Folders = append(diff.Folders, Change{path, before, after})
	}
	return s.compareFolders(diff, path, before, after)
}

// Omissions lists all that a state leaves out, except what is Internal.
func (s *Store) Omissions(state ID) ([]Omission, error) {
	omissions, err := s.appendOmissions(nil, "", state.root())
	sortOmissions(omissions)
	return omissions, err
}

func (s *Store) appendOmissions(omissions []Omission, path string, folder Entry) ([]Omission, error) {
	children, err := s.objects.tree(folder)
	if err != nil {
		return nil, err
	}
	for _, c := range children {
		switch c.Kind {
		case LeftOut:
			omissions = appendOmission(omissions, join(path, c.name), c.Entry)
		case Folder:
			omissions, err = s.appendOmissions(omissions, join(path, c.name), c.Entry)
			if err != nil {
				return nil, err
			}
		}
	}
	return omissions, nil
}

func appendOmission(omissions []Omission, path string, entry Entry) []Omission {
	if entry.Reason == Internal {
		return omissions
	}
	return append(omissions, omissionOf(path, entry))
}

func omissionOf(path string, entry Entry) Omission {
	if entry.Mode.IsDir() {
		path += "/"
	}
	return Omission{path, entry.Reason}
}

func sortOmissions(omissions []Omission) {
	slices.SortFunc(omissions, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
}
