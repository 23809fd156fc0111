package tool

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/text/unicode/norm"

	"agent/internal/policy"
)

// suggestionTime bounds the search for near matches in a large workspace. Tests raise it.
var suggestionTime = 300 * time.Millisecond

const (
	maxSuggestions = 5
	// maxSuggestionDepth is how many of a path's last components are tried in the workspace.
	maxSuggestionDepth = 32
	maxListedEntries   = 50
	// shortestTypo is the shortest name in which a typo is suspected, so that b.go is not suggested for a.go.
	shortestTypo = 4
)

// didYouMean suggests files that resemble a missing path, as a suffix for an error message. It returns "" if there
// are none, or if the path exists. It names only files that the model could read without an approval.
func (env Env) didYouMean(ctx context.Context, name string) string {
	missing, err := env.resolvePath(name)
	if err != nil || exists(missing.path) {
		return ""
	}
	parts := strings.Split(strings.TrimPrefix(missing.named, "/"), "/")
	parts = parts[max(0, len(parts)-maxSuggestionDepth):]
	// Models often invent the first components of a path. Trying the remaining ones needs no search, and also
	// finds files that git ignores.
	var near []string
	for i := 0; i < len(parts) && near == nil; i++ {
		if found, ok := env.readableName(path.Join(parts[i:]...)); ok {
			near = []string{found}
		}
	}
	if near == nil {
		near = env.similarPaths(ctx, parts)
	}
	if near == nil {
		return ""
	}
	return toUTF8([]byte("; did you mean " + english.WordSeries(near, "or") + "?"))
}

// readableName reports whether name exists and may be read without an approval. It returns the name, with a final
// slash for a directory.
func (env Env) readableName(name string) (string, bool) {
	p, err := env.resolvePath(name)
	if err != nil || env.Policy.Judge(p.access("read")).Effect != policy.Allow {
		return "", false
	}
	info, err := os.Stat(p.path)
	if err == nil && info.IsDir() {
		name += "/"
	}
	return name, err == nil
}

// similarPaths searches the workspace for the files and directories that are most
// like the path with these components.
func (env Env) similarPaths(ctx context.Context, parts []string) (best []string) {
	root, err := env.resolvePath(".")
	if err != nil {
		return nil
	}
	bestScore := 1
	consider := func(name string) {
		score := similarity(parts, name)
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore && len(best) < maxSuggestions && !slices.Contains(best, name) {
			best = append(best, name)
		}
	}
	// The search skips this folder, which git ignores, but the model's own files are there.
	if name, ok := env.readableName(path.Join(ShowDir, parts[len(parts)-1])); ok {
		consider(name)
	}
	ctx, cancel := context.WithTimeout(ctx, suggestionTime)
	defer cancel()
	seen := map[string]bool{".": true}
	for name := range env.files(ctx, root, math.MaxInt) {
		consider(name)
		for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			consider(dir + "/")
		}
	}
	return best
}

// similarity scores how much name resembles the path with these components. If the two share trailing components,
// ignoring case, the score is their number plus one. Otherwise it is 1 if the base names differ only in the
// extension or by one letter, and else 0.
func similarity(parts []string, name string) int {
	other := strings.Split(strings.TrimSuffix(name, "/"), "/")
	shared := 0
	for shared < min(len(parts), len(other)) && strings.EqualFold(parts[len(parts)-1-shared], other[len(other)-1-shared]) {
		shared++
	}
	stem := func(base string) string { return strings.TrimSuffix(base, path.Ext(base)) }
	wanted, base := parts[len(parts)-1], other[len(other)-1]
	switch {
	case shared > 0:
		return shared + 1
	case stem(wanted) != "" && strings.EqualFold(stem(wanted), stem(base)):
		return 1
	case len(stem(wanted)) >= shortestTypo && levenshtein.ComputeDistance(wanted, base) == 1:
		return 1
	}
	return 0
}

// describeEntries lists the first entries of a directory, as a suffix for an error message. It names only entries
// that the model could read without an approval.
func (env Env) describeEntries(dir resolvedPath) string {
	if _, ok := env.readableName(dir.named); !ok {
		return ""
	}
	entries, _ := os.ReadDir(dir.path) // A directory that cannot be read has nothing to list.
	var names []string
	for _, entry := range entries {
		if len(names) == maxListedEntries {
			names = append(names, "and more")
			break
		}
		if name, ok := env.readableName(path.Join(dir.named, entry.Name())); ok {
			names = append(names, strings.TrimPrefix(name, dir.named+"/"))
		}
	}
	if names == nil {
		return ""
	}
	return toUTF8([]byte(". It holds: " + strings.Join(names, ", ")))
}

// findExisting is resolvePath for a file that should exist. If the file is missing, it corrects the usual mistakes
// of models. For example, it accepts the only name in the directory that looks the same, since a model cannot tell
// a narrow space from a plain one, or a composed accent from a combining one.
// If no correction helps, it returns the missing path and no error.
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

// Find returns the absolute path of the regular file that the user means by name. As in a tool call, the name may
// be relative to the workspace or to ~, and may have other kinds of spaces than the file's.
func Find(workspace, name string) (string, error) {
	file, err := Env{Workspace: workspace}.findExisting(name)
	if err == nil {
		_, err = file.statRegular()
	}
	return file.path, err
}
