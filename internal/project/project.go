// Package project reads instructions (AGENTS.md), rules, skills, prompt files and agent files from the
// repository, the user's config folder and other agents' home folders. It also describes the state of git.
//
// Nothing is cached, so each call sees the files as they are. A file that cannot be used is skipped,
// and is reported by an error of one line. No file that this package reads grants a permission.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agent/internal/config"
	"agent/internal/media"
)

const maxFileBytes = 256 << 10

// Project is a workspace together with the user's own folders.
type Project struct {
	// Home is where the user's set-up for other agents is read from.
	Home Home
	// Withholds, if not nil, reports whether the rules keep the file at an absolute path from the model.
	// No import, and no link of the repository, leads to such a file.
	Withholds func(path string) bool

	workspace, configDir string
}

// Home has absolute paths, any of which may be empty.
type Home struct {
	// Dir is the home folder.
	Dir string
	// Claude and Codex are those agents' folders, if their set-up is inherited.
	Claude, Codex string
}

// New returns a project, and reads nothing yet. The workspace is absolute, with its links resolved, and
// configDir may be empty.
func New(workspace, configDir string) *Project {
	return &Project{workspace: workspace, configDir: configDir}
}

// Root returns the top of the repository that holds the workspace, or else the workspace.
func Root(workspace string) string {
	dir := workspace
	for !hasGit(dir) {
		if dir == filepath.Dir(dir) {
			return workspace
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func hasGit(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// source is a file or a folder to read from.
type source struct {
	path string
	// shown is the path as the user and the model see it.
	shown string
	// boundary is the folder that no link may lead out of. Without it, a cloned repository could
	// have any of the user's files sent to the model. It is empty in the user's own folders.
	boundary string
	// withholds is Project.Withholds.
	withholds func(path string) bool
}

func (p *Project) workspaceFolder() source {
	return source{path: p.workspace, shown: ".", boundary: Root(p.workspace), withholds: p.Withholds}
}

// repositoryFolders returns the workspace, and then each folder above it up to the repository's root.
func (p *Project) repositoryFolders() []source {
	folders := []source{p.workspaceFolder()}
	for dir := folders[0]; dir.path != dir.boundary; {
		dir = dir.join("..")
		folders = append(folders, dir)
	}
	return folders
}

// ownFolder returns a path inside one of the user's own folders, or nothing if dir is empty.
func (p *Project) ownFolder(dir, name string) []source {
	if dir == "" {
		return nil
	}
	return []source{source{path: dir, shown: dir, withholds: p.Withholds}.join(name)}
}

// sharedFolder returns ~/.agents, which is read along with either agent's folder, or "".
func (h Home) sharedFolder() string {
	if h.Dir == "" || h.Claude == "" && h.Codex == "" {
		return ""
	}
	return filepath.Join(h.Dir, ".agents")
}

func (s source) join(name string) source {
	s.path, s.shown = filepath.Join(s.path, name), filepath.ToSlash(filepath.Join(s.shown, name))
	return s
}

// resolve follows the links in the path. Its error is fs.ErrNotExist if nothing has the name.
func (s source) resolve() (string, error) {
	if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", fs.ErrNotExist
	}
	path, err := filepath.EvalSymlinks(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("it is a link that leads nowhere")
	}
	if err != nil || s.boundary == "" || path == s.path {
		return path, err
	}
	if !isInside(s.boundary, path) {
		return "", errors.New("it is a link that leads out of the project")
	}
	if secret := s.describeSecret(path); secret != "" {
		return "", errors.New("it is a link to " + secret)
	}
	return path, nil
}

func isInside(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// describeSecret says what kind of secret is at an absolute path, or returns "" if the model may see the file.
func (s source) describeSecret(path string) string {
	rel := strings.ToLower(filepath.ToSlash(strings.TrimPrefix(path, s.boundary)))
	switch {
	case slices.ContainsFunc(strings.Split(rel, "/"), holdsKeys):
		return "a file that may hold keys"
	case s.withholds != nil && s.withholds(path):
		return "a file that your rules keep from the model"
	}
	return ""
}

func holdsKeys(name string) bool {
	return name == ".git" || name == ".env" || strings.HasPrefix(name, ".env.")
}

func (s source) text() (string, error) {
	path, err := s.resolve()
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := config.ReadText(file, maxFileBytes)
	switch {
	case errors.Is(err, config.ErrTooLong):
		return "", fmt.Errorf("it is larger than %s", media.Size(maxFileBytes))
	case strings.Contains(text, "\x00"):
		return "", errors.New("it is not text; save it as UTF-8")
	}
	return strings.TrimSpace(text), err
}
