package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environ is a list of variables, in which the last value of each counts.
type environ []string

func (e environ) get(name string) string {
	for _, variable := range slices.Backward(e) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// path returns the first of the variables that holds an absolute path, or else fallback.
func (e environ) path(fallback string, names ...string) string {
	for _, name := range names {
		if value := e.get(name); filepath.IsAbs(value) {
			return filepath.Clean(value)
		}
	}
	return fallback
}

func (e environ) home() string {
	ownHome, _ := os.UserHomeDir() // With no home folder, there is nothing there to hide.
	return e.path(cmp.Or(ownHome, "/nonexistent"), "HOME")
}

// tempDir returns the folder for temporary files. TMPDIR may name one that has been removed, as in an old tmux session.
func (e environ) tempDir() string {
	if dir := e.path(os.TempDir(), "TMPDIR"); filepath.IsAbs(dir) && exists(dir) {
		return dir
	}
	return "/tmp"
}

// places holds the paths that are the same for all commands of a session. The writable ones are resolved once, before
// any command has run, so that no command can redirect them with a link.
type places struct {
	workspace, temp string
	// projects is the workspace and the added folders. These are searched for files to hide and to protect.
	projects []string
	// gitDirs is the git directories of a repository that the workspace is a subfolder or a linked worktree of.
	gitDirs []string
	caches  []string
	hidden  []string
	// denied lies inside projects or in the repository around the workspace, and readable inside hidden.
	denied   []string
	readable []string
	// npmrc is a copy of the user's .npmrc without its tokens, or "" if there is no need for one.
	npmrc string
	// layouts is keyed by whether a command is read-only.
	layouts map[bool]layout
}

// CheckFolders fails if a workspace or an added folder is the root folder. Commands could then change the whole system,
// and the guard would search it all, and undo other programs' changes to any repository.
func CheckFolders(dirs ...string) error {
	if slices.ContainsFunc(dirs, func(dir string) bool { return resolve(dir) == "/" }) {
		return errors.New("the root folder cannot be a sandbox's workspace or one of its added folders, so use a project's folder")
	}
	return nil
}

// findPlaces locates a session's places, and creates its temporary folder and the caches that are missing.
func findPlaces(options Options) (*places, error) {
	for _, path := range slices.Concat([]string{options.Workspace}, options.Writable, options.Hidden, options.Denied, options.Readable) {
		if !filepath.IsAbs(path) {
			return nil, fmt.Errorf("the sandbox needs an absolute path, not %q", path)
		}
	}
	env := environ(options.Environ)
	home := env.home()
	p := &places{workspace: resolve(options.Workspace)}
	p.projects = []string{p.workspace}
	for _, dir := range options.Writable {
		// A link in the workspace may be the work of an earlier session's command.
		if resolved, links := resolveWithLinks(dir); !slices.ContainsFunc(links, p.isInWorkspace) {
			p.projects = append(p.projects, resolved)
			p.createIfMissing(resolved, false)
		}
	}
	if err := CheckFolders(p.projects...); err != nil {
		return nil, err
	}
	p.gitDirs = enclosingGitDirs(p.workspace)
	if options.Hides != nil {
		p.denied = p.hiddenInRepository(options.Hides)
	}
	for _, path := range slices.Concat(options.Hidden, Credentials(env)) {
		p.hidden = append(p.hidden, resolve(path))
	}
	for _, path := range options.Denied {
		path = resolve(path)
		if isWithinAny(p.projects, path) && !slices.Contains(p.projects, path) {
			p.denied = append(p.denied, path)
		} else {
			p.hidden = append(p.hidden, path)
		}
	}
	for _, path := range options.Readable {
		p.readable = append(p.readable, filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)))
	}
	p.addCaches(toolCaches(env, home), resolve(home))

	parent := resolve(env.tempDir())
	if isWithinAny(p.projects, parent) || isWithinAny(p.hidden, parent) {
		parent = resolve("/var/tmp")
	}
	temp, err := os.MkdirTemp(parent, "agent-sandbox-")
	if err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's temporary folder: %w", err)
	}
	p.temp = temp
	p.npmrc = copyNpmrc(env, home, temp)
	p.layouts = map[bool]layout{false: p.makeLayout(false), true: p.makeLayout(true)}
	return p, nil
}

// hiddenInRepository returns the files to hide in the folders from the top of the repository down to the workspace,
// and at the top of a linked worktree's main one. A project often keeps its .env file there.
func (p *places) hiddenInRepository(hides func(path string) bool) (paths []string) {
	var dirs []string
	if entry := enclosingEntry(p.workspace); entry != "" {
		for dir := p.workspace; dir != filepath.Dir(entry); dir = filepath.Dir(dir) {
			dirs = append(dirs, filepath.Dir(dir))
		}
	}
	for _, gitDir := range p.gitDirs {
		if top := filepath.Dir(gitDir); filepath.Base(gitDir) == ".git" && top != p.workspace && !slices.Contains(dirs, top) {
			dirs = append(dirs, top)
		}
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // A command cannot list it either.
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && hides(path) {
				paths = append(paths, resolve(path))
			}
		}
	}
	return paths
}

func (p *places) isInWorkspace(path string) bool { return isWithin(p.workspace, path) }

func (p *places) addCaches(caches []cache, home string) {
	for _, cache := range caches {
		path, links := resolveWithLinks(cache.path)
		isRedirected := slices.ContainsFunc(links, func(link string) bool { return isWithinAny(p.projects, link) })
		if isRedirected || isWithin(path, home) || isWithin(path, p.workspace) || isWithinAny(p.hidden, path) {
			continue
		}
		if cache.create {
			p.createIfMissing(path, cache.isFile)
		}
		p.caches = append(p.caches, path)
	}
}

// createIfMissing creates a writable folder or file, since no mechanism but Seatbelt can grant one that does not exist.
// In the workspace, commands can do that themselves. If it fails, the path is not writable.
func (p *places) createIfMissing(path string, isFile bool) {
	switch {
	case p.isInWorkspace(path) || exists(path):
	case !isFile:
		_ = os.MkdirAll(path, 0o777)
	case os.MkdirAll(filepath.Dir(path), 0o777) == nil:
		if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			file.Close()
		}
	}
}

// layout returns the part of a command's layout that does not depend on what the projects hold.
func (p *places) layout(readOnly bool) layout { return maps.Clone(p.layouts[readOnly]) }

func (p *places) makeLayout(readOnly bool) layout {
	l := layout{}
	l.hide(slices.Sorted(slices.Values(p.hidden)))
	for _, path := range p.readable {
		if l.is(path, hidden) {
			l[path] = readable
		}
	}
	l[p.temp] = writable
	for _, path := range slices.Sorted(slices.Values(slices.Concat(p.projects, p.gitDirs, p.caches))) {
		switch access, entry := l.accessOf(path); {
		case access == writable, access == hidden && entry == path:
		case !readOnly:
			l[path] = writable
		case access == hidden:
			l[path] = readable
		}
	}
	// A writable folder inside a hidden one may hold hidden paths of its own.
	l.hide(p.hidden)
	return l
}

// environment returns a command's variables, with those that lead programs to the temporary folder.
func (p *places) environment(env environ, readOnly bool) []string {
	java := strings.TrimSpace(env.get("JAVA_TOOL_OPTIONS") + ` "-Djava.io.tmpdir=` + p.temp + `"`) // Java ignores TMPDIR.
	env = slices.Concat(env, environ{"TMPDIR=" + p.temp, "TMP=" + p.temp, "TEMP=" + p.temp, "JAVA_TOOL_OPTIONS=" + java})
	// A package manager that looks for its own update would ask the user about a host for nothing.
	env = append(env, "npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	if env.get("GOTMPDIR") != "" {
		env = append(env, "GOTMPDIR="+p.temp)
	}
	if p.npmrc != "" {
		env = append(env, "NPM_CONFIG_USERCONFIG="+p.npmrc, "npm_config_userconfig="+p.npmrc)
	}
	if readOnly {
		env = append(env, "GIT_OPTIONAL_LOCKS=0")
		for _, name := range buildCacheVariables {
			env = append(env, name+"="+filepath.Join(p.temp, "cache", strings.ToLower(name)))
		}
	}
	return env
}
