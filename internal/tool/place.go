package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"agent/internal/policy"
	"agent/internal/transcript"
)

var errDirectory = errors.New("a directory")

// place is a path that a call names. Tools check, show and use the resolved one.
type place struct {
	// path is absolute, with its links resolved.
	path string
	// shown is path as rules, people and the model see it, and named is the
	// same before links were resolved.
	shown, named string
	workspace    string
}

// locate resolves a name that need not exist.
func (env Env) locate(name string) (place, error) {
	name, err := expandHome(name)
	if err != nil {
		return place{}, err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(env.Workspace, name)
	}
	name = filepath.Clean(name)
	path, err := resolve(name)
	if _, inside := within(env.Workspace, name); inside && (err != nil || !exists(path)) {
		if gone := env.checkWorkspace(); gone != nil {
			return place{}, gone
		}
	}
	if err != nil {
		return place{}, fileError(env.show(name), err)
	}
	return place{path: path, shown: env.show(path), named: env.show(name), workspace: filepath.ToSlash(env.Workspace)}, nil
}

// checkWorkspace fails if the workspace's folder has gone, or cannot be entered.
func (env Env) checkWorkspace() error {
	_, err := os.Stat(env.Workspace + string(filepath.Separator) + ".")
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("the workspace's folder %s no longer exists; it was deleted or moved, and the user has to bring it back or start the agent in another", env.Workspace)
	case err != nil:
		return fileError("the workspace's folder "+env.Workspace, err)
	}
	return nil
}

// expandHome replaces a leading ~ with the home folder.
func expandHome(name string) (string, error) {
	if name != "~" && !strings.HasPrefix(name, "~/") {
		return name, nil
	}
	home, err := os.UserHomeDir()
	return home + name[1:], err
}

// relative rewrites an absolute name that leads through the workspace as the path
// from the workspace, and returns any other name as it is. It follows the links
// that lead to the workspace, and leaves those inside it for the caller to judge.
func (env Env) relative(name string) string {
	path, err := expandHome(name)
	if err != nil || !filepath.IsAbs(path) {
		return name
	}
	workspace, err := os.Stat(env.Workspace)
	if err != nil {
		return name
	}
	path = filepath.Clean(path)
	for dir := path; ; dir = filepath.Dir(dir) {
		// The outermost match wins, since an inner one is a link inside the workspace.
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, workspace) {
			name, _ = within(dir, path)
		}
		if dir == filepath.Dir(dir) {
			return name
		}
	}
}

// find is locate for a file that should exist. If it does not, the one name in
// its directory that only looks the same stands in: a model cannot tell a narrow
// space from a plain one, or a composed accent from a combining one.
func (env Env) find(name string) (place, error) {
	p, err := env.locate(name)
	if err != nil {
		return p, err
	}
	if _, err := os.Lstat(p.path); !errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if moved := env.movedOutput(p.path); moved != "" {
		return env.locate(moved)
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
			return env.locate(inside)
		}
	}
	entries, _ := os.ReadDir(filepath.Dir(p.path)) // With none, the name stays missing.
	var alike []string
	for _, entry := range entries {
		if looks(entry.Name()) == looks(filepath.Base(name)) {
			alike = append(alike, entry.Name())
		}
	}
	if len(alike) != 1 {
		return p, nil
	}
	return env.locate(filepath.Join(filepath.Dir(name), alike[0]))
}

// movedOutput returns where the session's saved output at path is now, or "". Its
// folder keeps its name when another workspace adopts the session.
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func looks(name string) string {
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

// resolve follows every link in an absolute path, those whose target is yet to
// be created too, since a write would go through them.
func resolve(path string) (string, error) {
	const maxLinks = 40
	var missing string
	for links := 0; links < maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(resolved, missing), err
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		path = filepath.Clean(target)
		links++
	}
	return "", syscall.ELOOP
}

func (env Env) show(path string) string {
	if rel, inside := within(env.Workspace, path); inside {
		path = rel
	}
	return filepath.ToSlash(path)
}

func within(dir, path string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

func (p place) access(tool string) policy.Access {
	return policy.Access{Tool: tool, Subject: p.shown, Named: p.named, Workspace: p.workspace}
}

// String is the path for a preview, which tells when a link leads elsewhere.
func (p place) String() string {
	if p.named != p.shown {
		return p.shown + " (named as " + p.named + ")"
	}
	return p.shown
}

// unmoved fails if a link has appeared in the path since it was checked.
func (p place) unmoved() error {
	if now, err := resolve(p.path); err != nil || now != p.path {
		return fmt.Errorf("%s has moved since this call was checked; make the call again", p.shown)
	}
	return nil
}

func (p place) isDir() bool {
	info, err := os.Stat(p.path)
	return err == nil && info.IsDir()
}

// regular fails unless p is an ordinary file. Opening a pipe or a device can
// block, and reading one may never end.
func (p place) regular() (fs.FileInfo, error) {
	info, err := os.Stat(p.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(p.shown): // Small models make up absolute paths.
		return nil, fmt.Errorf("%w; for a file in the workspace, give a relative path, such as %s",
			fileError(p.shown, err), filepath.Base(p.shown))
	case err != nil:
		return nil, fileError(p.shown, err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is %w; list its files with glob", p.shown, errDirectory)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a device, a pipe or a socket, not a file; use shell for it", p.shown)
	}
	return info, nil
}

func (p place) open() (*os.File, error) {
	if _, err := p.regular(); err != nil {
		return nil, err
	}
	f, err := os.Open(p.path)
	if err != nil {
		return nil, fileError(p.shown, err)
	}
	return f, nil
}

// fileError names the file as the model knows it, without the system call.
func fileError(shown string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("%s: %w", shown, err)
}

// reading is the action of a tool that reads p. A problem that check finds saves
// the user an approval, but nothing is told about a path that is denied.
func (env Env) reading(ctx context.Context, p place, title string, check func() error, run func(context.Context) (Result, error)) (*Action, error) {
	action := &Action{Preview: transcript.Preview{Title: title}}
	if !env.isOutput(p) && !env.isOfSkill(p) {
		action.Needs = []policy.Access{p.access("read")}
	}
	if env.Policy.Judge(action.Needs...).Effect != policy.Deny {
		err := check()
		if errors.Is(err, fs.ErrNotExist) {
			if hint := env.didYouMean(ctx, p.named); hint != "" {
				return nil, fmt.Errorf("%s: no such file or directory%s", p.shown, hint)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	action.Run = func(ctx context.Context) (Result, error) {
		if err := p.unmoved(); err != nil {
			return Result{}, err
		}
		return run(ctx)
	}
	return action, nil
}

func (env Env) isOutput(p place) bool {
	dir, err := filepath.EvalSymlinks(env.OutputDir)
	_, inside := within(dir, p.path)
	return env.OutputDir != "" && err == nil && inside
}
