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

	"agent/internal/policy"
	"agent/internal/transcript"
)

var errDirectory = errors.New("a directory")

// resolvedPath is a path from a call's arguments, with its links resolved. The policy judges, and the tool uses,
// the resolved form.
type resolvedPath struct {
	// path is absolute, with its links resolved.
	path string
	// shown is the form that rules, people and the model see: with slashes, and relative if it is inside the
	// workspace. named is the same form of the path before its links were resolved.
	shown, named string
	workspace    string
}

// resolvePath resolves a name from a call's arguments. The file need not exist.
func (env Env) resolvePath(name string) (resolvedPath, error) {
	name, err := expandHome(name)
	if err != nil {
		return resolvedPath{}, err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(env.Workspace, name)
	}
	name = filepath.Clean(name)
	path, err := followLinks(name)
	if _, inside := within(env.Workspace, name); inside && (err != nil || !exists(path)) {
		if gone := env.checkWorkspace(); gone != nil {
			return resolvedPath{}, gone
		}
	}
	if err != nil {
		return resolvedPath{}, fileError(env.displayPath(name), err)
	}
	return resolvedPath{path: path, shown: env.displayPath(path), named: env.displayPath(name), workspace: filepath.ToSlash(env.Workspace)}, nil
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

// relative turns an absolute name inside the workspace into a relative one, and returns any other name unchanged.
// It follows links that lead to the workspace. Links inside the workspace are left for the caller to judge.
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// followLinks resolves every link in an absolute path, including a link whose target does not exist yet, since a
// write would go through it. It fails on a loop or an unreadable folder, so that a tool never acts on a guess.
func followLinks(path string) (string, error) {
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

func (env Env) displayPath(path string) string {
	if rel, inside := within(env.Workspace, path); inside {
		path = rel
	}
	return filepath.ToSlash(path)
}

func within(dir, path string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

func (p resolvedPath) access(tool string) policy.Access {
	return policy.Access{Tool: tool, Subject: p.shown, Named: p.named, Workspace: p.workspace}
}

// String is the path for a preview, which tells when a link leads elsewhere.
func (p resolvedPath) String() string {
	if p.named != p.shown {
		return p.shown + " (named as " + p.named + ")"
	}
	return p.shown
}

// checkUnmoved fails if a link has appeared in the path since it was resolved.
func (p resolvedPath) checkUnmoved() error {
	if now, err := followLinks(p.path); err != nil || now != p.path {
		return fmt.Errorf("%s has moved since this call was checked; make the call again", p.shown)
	}
	return nil
}

func (p resolvedPath) isDir() bool {
	info, err := os.Stat(p.path)
	return err == nil && info.IsDir()
}

// statRegular fails unless p is a regular file. Opening a pipe or a device can block, and reading one may never
// end.
func (p resolvedPath) statRegular() (fs.FileInfo, error) {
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

func (p resolvedPath) open() (*os.File, error) {
	if _, err := p.statRegular(); err != nil {
		return nil, err
	}
	f, err := openWithoutLinks(p.path, os.O_RDONLY)
	if err != nil {
		return nil, fileError(p.shown, err)
	}
	return f, nil
}

// fileError rewrites an error of package os to name the file as the model knows it, and not the system call.
func fileError(shown string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("%s: %w", shown, err)
}

// readAction returns the action of a tool that reads p. check runs at once, so that the user is not asked to
// approve a call that will fail. It is skipped for a path that a rule denies, about which the model must learn
// nothing.
func (env Env) readAction(ctx context.Context, p resolvedPath, title string, check func() error, run func(context.Context) (Result, error)) (*Action, error) {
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
		if err := p.checkUnmoved(); err != nil {
			return Result{}, err
		}
		return run(ctx)
	}
	return action, nil
}

func (env Env) isOutput(p resolvedPath) bool {
	dir, err := filepath.EvalSymlinks(env.OutputDir)
	_, inside := within(dir, p.path)
	return env.OutputDir != "" && err == nil && inside
}
