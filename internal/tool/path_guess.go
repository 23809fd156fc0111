package tool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// findExisting is resolvePath for a file that should exist. If the file is missing, it corrects the usual mistakes
// of models. For example, it accepts the only name in the directory that looks the same, since a model cannot tell
// a narrow space from a plain one, or a composed accent from a combining one.
func (env Env) findExisting(name string) (resolvedPath, error) {
	p, err := env.resolvePath(name)
	if err != nil {
		return p, err
	}
	if _, err := os.Lstat(p.path); !errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if moved := env.movedOutput(p.path); moved != "" {
		return env.resolvePath(moved)
	}
	// Models also start a path with the name of the workspace's own folder, or with a mention's @.
	first, rest, _ := strings.Cut(p.named, "/")
	mentioned := len(first) > 1 && first[0] == '@'
	if mentioned {
		rest = p.named[1:]
	}
	if mentioned || first == filepath.Base(env.Workspace) {
		inside := filepath.Join(env.Workspace, rest)
		if exists(inside) && !exists(filepath.Join(env.Workspace, first)) {
			return env.resolvePath(inside)
		}
	}
	entries, _ := os.ReadDir(filepath.Dir(p.path)) // If the directory cannot be read, the file stays missing.
	var alike []string
	for _, entry := range entries {
		if visualForm(entry.Name()) == visualForm(filepath.Base(name)) {
			alike = append(alike, entry.Name())
		}
	}
	if len(alike) != 1 {
		return p, nil
	}
	return env.resolvePath(filepath.Join(filepath.Dir(name), alike[0]))
}

// movedOutput returns the current location of saved output that used to be at path, or "". The output folder
// moves, but keeps its name, when another workspace adopts the session.
func (env Env) movedOutput(path string) string {
	folder := filepath.Base(env.OutputDir)
	moved := filepath.Join(env.OutputDir, filepath.Base(path))
	switch {
	case env.OutputDir == "":
		return ""
	case filepath.Base(path) == folder:
		return env.OutputDir
	case filepath.Base(filepath.Dir(path)) == folder && exists(moved):
		return moved
	}
	return ""
}

// visualForm maps names that look the same to the same string.
func visualForm(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case r == '’':
			return '\''
		}
		return r
	}, norm.NFC.String(name))
}
