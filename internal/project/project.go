// Package project reads instructions (AGENTS.md), skills and prompt files from the
// workspace and from the user's config folder, and describes the state of git.
//
// Nothing is cached, so each call sees the files as they are. A file that cannot
// be used is skipped, and is reported by an error of one line.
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
	"agent/internal/transcript"
)

const maxFileBytes = 256 << 10

// Project is a workspace together with the user's config folder.
type Project struct {
	workspace, configDir string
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
	// have any of the user's files sent to the model. It is empty in the user's config folder.
	boundary string
}

func (p *Project) workspaceFolder() source {
	return source{path: p.workspace, shown: ".", boundary: Root(p.workspace)}
}

func (p *Project) configFolder() source {
	return source{path: p.configDir, shown: filepath.ToSlash(p.configDir)}
}

func (s source) join(name string) source {
	return source{path: filepath.Join(s.path, name), shown: filepath.ToSlash(filepath.Join(s.shown, name)), boundary: s.boundary}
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
	rel, err := filepath.Rel(s.boundary, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", errors.New("it is a link that leads out of the project")
	}
	if slices.ContainsFunc(strings.Split(strings.ToLower(filepath.ToSlash(rel)), "/"), holdsKeys) {
		return "", errors.New("it is a link to a file that may hold keys")
	}
	return path, nil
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

// problem returns the notice that s is left out because of err. It returns none if
// err is nil or the file does not exist.
func (s source) problem(err error) []error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return []error{fmt.Errorf("%s is left out: %w", transcript.Line(s.shown), err)}
}
