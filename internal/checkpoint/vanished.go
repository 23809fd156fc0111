package checkpoint

import (
	"cmp"
	"os"
)

// Vanished has the paths of left-out files that were deleted or renamed. Their content is not known, so
// they are listed by their size and time of modification, which a rename keeps.
type Vanished map[Entry]string

// Vanished returns the left-out files that one of the spans removes, except for empty ones.
func (s *Store) Vanished(spans []Span) (Vanished, error) {
	vanished := Vanished{}
	for _, span := range spans {
		if err := s.addVanished(vanished, "", span.From.root(), span.To.root()); err != nil {
			return nil, err
		}
	}
	return vanished, nil
}

func (s *Store) addVanished(vanished Vanished, path string, before, after Entry) error {
	if before.Kind == LeftOut && before.Size > 0 && after.Kind == Absent {
		before.Reason = ""
		vanished[before] = path
	}
	if before.Kind != Folder || before == after || after.Kind == LeftOut {
		return nil
	}
	old, oldErr := s.objects.tree(before)
	fresh, freshErr := s.objects.tree(after)
	if err := cmp.Or(oldErr, freshErr); err != nil {
		return err
	}
	for _, c := range old {
		if err := s.addVanished(vanished, join(path, c.name), c.Entry, fresh.find(c.name)); err != nil {
			return err
		}
	}
	return nil
}

// OldNameOf returns the path under which the file at an absolute path has vanished, or "" if it is none of those files.
func (v Vanished) OldNameOf(path string) string {
	if len(v) == 0 {
		return ""
	}
	file, err := os.Lstat(path)
	if err != nil || !file.Mode().IsRegular() {
		return ""
	}
	return v[leaveOut(fileStat{size: file.Size(), modified: file.ModTime().UnixNano()}, "")]
}
