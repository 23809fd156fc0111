package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/transcript"
)

// maxInstructionBytes bounds the files of one path's folders together.
const maxInstructionBytes = 1 << 20

var errNoRoom = errors.New("the instructions down to it come to over 1 MiB, so it and those below are not used")

// Instructions returns those for the system prompt, the most general first: the
// user's own, then each folder's from the repository's root down to the workspace.
func (p *Project) Instructions() ([]transcript.Instructions, []error) {
	folders := []source{p.top()}
	for dir := folders[0]; dir.path != dir.fence; {
		dir = dir.join("..")
		folders = append(folders, dir)
	}
	if p.configDir != "" && !slices.ContainsFunc(folders, func(dir source) bool { return dir.path == p.configDir }) {
		folders = append(folders, p.own())
	}
	slices.Reverse(folders)
	return instructionsOf(folders)
}

// Nested returns the instructions of the folders below the workspace's top on
// the way to a file or a folder, which need not exist. A path that is not
// relative and inside the workspace has none.
func (p *Project) Nested(relPath string) ([]transcript.Instructions, []error) {
	if relPath = filepath.Clean(relPath); relPath == "." || !filepath.IsLocal(relPath) {
		return nil, nil
	}
	var folders []source
	dir := p.top()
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
			if room -= len(text); room < 0 {
				return found, append(problems, file.leftOut(errNoRoom)...)
			}
			problems = append(problems, file.leftOut(err)...)
			if err == nil && text != "" {
				found = append(found, transcript.Instructions{Path: file.shown, Text: text})
			}
			break
		}
	}
	return found, problems
}
