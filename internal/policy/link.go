package policy

import (
	"os"
	"path/filepath"
	"strings"
)

// absolute joins a relative name to dir. It leaves each ".." in place, since what
// that means depends on the links before it.
func absolute(dir, name string) string {
	if isAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

// resolveLinks follows the links in an absolute path, as the system would. The path,
// and the target of a link in it, need not exist.
func resolveLinks(name string) string {
	const maxLinks, maxPathBytes = 40, 4096
	if len(name) > maxPathBytes { // no system can open so long a path
		return filepath.Clean(name)
	}
	var missing string
	for links := 0; links < maxLinks; {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			return filepath.Join(resolved, missing)
		}
		name = strings.TrimRight(name, "/"+string(filepath.Separator))
		dir, last := filepath.Split(name)
		if dir == "" || last == "" {
			break
		}
		if target, err := os.Readlink(name); err == nil {
			name = absolute(dir, target)
			links++
		} else {
			name, missing = dir, filepath.Join(last, missing)
		}
	}
	return filepath.Join(name, missing)
}

// isWithin reports whether name is dir or lies below it.
func isWithin(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}
