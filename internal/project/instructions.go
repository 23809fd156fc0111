package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/transcript"
)

// maxInstructionBytes limits the total size of the instructions of the folders along one path.
const maxInstructionBytes = 1 << 20

var errNoRoom = errors.New("the instructions down to it come to over 1 MiB, so it and those below are not used")

// Instructions returns the instructions for the system prompt, the most general first: the
// user's own, then each folder's from the repository's root down to the workspace.
func (p *Project) Instructions() ([]transcript.Instructions, []error) {
	folders := []source{p.workspaceFolder()}
	for dir := folders[0]; dir.path != dir.boundary; {
		dir = dir.join("..")
		folders = append(folders, dir)
	}
	if p.configDir != "" && !slices.ContainsFunc(folders, func(dir source) bool { return dir.path == p.configDir }) {
		folders = append(folders, p.configFolder())
	}
	slices.Reverse(folders)
	return instructionsOf(folders)
}

// Nested returns the instructions of the folders below the workspace's top on
// the way to a file or a folder, which need not exist. A path that is not
// relative and inside the workspace has none.
func (p *Project) Nested(relPath string) ([]transcript.Instructions, []error) {
	relPath = filepath.Clean(relPath)
	if relPath == "." || !filepath.IsLocal(relPath) {
		return nil, nil
	}
	var folders []source
	dir := p.workspaceFolder()
	for name := range strings.SplitSeq(relPath, string(filepath.Separator)) {
		dir = dir.join(name)
		if _, err := dir.resolve(); err != nil {
			break
		}
		folders = append(folders, dir)
	}
	return instructionsOf(folders)
}

func instructionsOf(folders []source) (found []transcript.Instructions, problems []error) {
	room := maxInstructionBytes
	for _, dir := range folders {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			file := dir.join(name)
			text, err := file.text()
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			room -= len(text)
			if room < 0 {
				return found, append(problems, file.problem(errNoRoom)...)
			}
			problems = append(problems, file.problem(err)...)
			if err == nil && text != "" {
				found = append(found, transcript.Instructions{Path: file.shown, Text: text})
			}
			break
		}
	}
	return found, problems
}
