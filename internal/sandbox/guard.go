package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// projectEntries are protected at the top of each project. The agent, or another one, obeys them.
var projectEntries = []string{".agent/config.toml", ".mcp.json", ".claude"}

// A guard puts back the protected paths that a mechanism lets commands change. It takes a baseline when a command that
// may write starts, and checks it each time a command starts or ends, until none is running. The Session's lock covers it.
type guard struct {
	places  *places
	tree    *tree
	options Options
	// layout is that of a command that may write, before anything in the projects is protected.
	layout layout
	// mechanismProtects says that the mechanism protects the paths that exist when a command starts.
	mechanismProtects bool

	commands, jobs, pauses int
	// active says that a command that may write has run since the last time that no command was running.
	active   bool
	baseline *baseline
	takenAt  time.Time
	// protected holds the baseline's protected paths, and enforced those that the mechanism protects from every
	// running command.
	protected []string
	enforced  map[string]bool
	// knownGitDirs holds the git directories that the baseline protects.
	knownGitDirs map[string]bool
	// madeGitDirs holds the git directories that commands have made. Later commands may remove them or change their
	// harmless settings, until the user adds a hook or another setting.
	madeGitDirs map[string]bool
	notes       []string
}

func newGuard(places *places, tree *tree, options Options, mechanismProtects bool) *guard {
	return &guard{
		places: places, tree: tree, options: options, layout: places.layout(false), mechanismProtects: mechanismProtects,
		madeGitDirs: map[string]bool{},
	}
}

// begin is called before a command starts.
func (g *guard) begin(readOnly, job bool) {
	g.check()
	g.commands++
	if job {
		g.jobs++
	}
	if !g.active && !readOnly {
		g.active, g.enforced = true, nil
		g.takeBaseline()
	}
}

// end is called when a command's processes have ended.
func (g *guard) end(job bool) {
	g.check()
	g.commands--
	if job {
		g.jobs--
	}
	if g.commands == 0 {
		g.active = false
	}
}

// pause stops the checks until resume, which accepts whatever has changed.
func (g *guard) pause() {
	g.check()
	g.pauses++
}

func (g *guard) resume() {
	g.pauses--
	if g.active && g.pauses == 0 {
		g.takeBaseline()
	}
}

// current returns the baseline that holds now, or nil.
func (g *guard) current() *baseline {
	if !g.active || g.pauses > 0 {
		return nil
	}
	return g.baseline
}

// protectedPaths returns the paths that the mechanism should protect, each folder before what it holds.
func (g *guard) protectedPaths() []string { return g.protected }

// takeNotes returns a sentence for each path that was put back since the last call.
func (g *guard) takeNotes() []string {
	notes := g.notes
	g.notes = nil
	return notes
}

func (g *guard) takeBaseline() {
	g.takenAt = time.Now()
	g.protected = g.findProtected()
	if g.enforced == nil {
		g.enforced = map[string]bool{}
		for _, path := range g.protected {
			info, err := os.Lstat(path)
			g.enforced[path] = g.mechanismProtects && err == nil && info.Mode().Type() != os.ModeSymlink
		}
	}
	next := &baseline{Layout: g.layout, KeepDir: g.options.KeepDir, Entries: map[string]*entry{}, Folders: map[string]fileID{}}
	// A hidden path that does not exist yet could be planted, as ~/.ssh could if the workspace is the home folder.
	missing := slices.DeleteFunc(slices.Clone(g.places.hidden), func(path string) bool {
		return !g.layout.is(filepath.Dir(path), writable) || exists(path)
	})
	for _, path := range slices.Concat(g.protected, missing) {
		if _, isTop := g.layout[path]; !g.enforced[path] && (!isTop || slices.Contains(missing, path)) {
			next.remember(path, g.baseline)
		}
	}
	g.baseline = next
}

// findProtected returns the protected paths that lie in writable folders, with the links that lead to them.
func (g *guard) findProtected() (paths []string) {
	found := g.tree.survey()
	wanted := found.protected
	if g.options.Protected != nil {
		wanted = append(wanted, g.options.Protected()...)
	}
	for _, project := range g.places.projects {
		for _, name := range projectEntries {
			wanted = append(wanted, filepath.Join(project, name))
		}
	}
	g.knownGitDirs = map[string]bool{}
	var made []string
	for _, repository := range g.repositories(found) {
		for _, dir := range repository.gitDirs {
			if g.madeGitDirs[dir] && len(g.harmfulEntries(dir)) == 0 {
				made = append(made, dir)
				continue
			}
			g.knownGitDirs[dir] = true
			for _, name := range gitDirEntries {
				wanted = append(wanted, filepath.Join(dir, name))
			}
			wanted = append(wanted, linksIn(filepath.Join(dir, "hooks"))...)
		}
		if g.knownGitDirs[repository.gitDirs[0]] {
			paths = append(paths, repository.pointers...)
		}
	}
	for _, path := range wanted {
		resolved, links := resolveWithLinks(path)
		paths = append(append(paths, links...), resolved)
	}
	slices.Sort(paths)
	var outermost []string
	for _, path := range slices.Compact(paths) {
		isMade := slices.Contains(made, filepath.Dir(path)) && slices.Contains(gitDirEntries, filepath.Base(path))
		if g.layout.is(path, writable) && !isMade && !isWithinAny(outermost, path) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

func linksIn(dir string) (links []string) {
	entries, _ := os.ReadDir(dir) // What cannot be listed is protected by its name alone.
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return links
}

// A repository is the git directories that git uses from one folder, its own first, and the links and the .git file
// that lead to them.
type repository struct {
	entry             string
	gitDirs, pointers []string
}

func (g *guard) repositories(found findings) (all []repository) {
	entries := found.repositories
	if entry := enclosingEntry(g.places.workspace); entry != "" && !slices.Contains(entries, entry) {
		entries = append(slices.Clone(entries), entry)
	}
	for _, entry := range entries {
		r, gitDir := repository{entry: entry}, gitDirOf(entry)
		r.gitDirs, r.pointers = relatedGitDirs(gitDir)
		if gitDir != entry {
			r.pointers = append(r.pointers, entry)
		}
		all = append(all, r)
	}
	return all
}

// check puts back what has changed since the baseline.
func (g *guard) check() {
	baseline := g.current()
	if baseline == nil {
		return
	}
	// While a job runs, the user goes on working, and commands such as `git push -u` write to git's config.
	r := &repair{baseline: baseline, acceptHarmless: g.jobs > 0}
	r.restore()
	found := g.tree.survey()
	// If the search was cut short, what is new to it may be the user's own.
	isNew := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && (!found.incomplete || stampOf(info).Changed > g.takenAt.Add(-time.Second).UnixNano())
	}
	for _, path := range found.protected {
		if g.layout.is(path, writable) && !isWithinAny(g.protected, path) && isNew(path) {
			r.restorePath(path, nil)
		}
	}
	for _, repository := range g.repositories(found) {
		for _, dir := range repository.gitDirs {
			switch {
			case g.knownGitDirs[dir] || !g.layout.is(dir, writable):
			case isWithin(g.places.temp, dir):
				// Even a read-only command can write there, and nothing is checked after one.
				r.restorePath(repository.entry, nil)
			default:
				g.disarm(r, dir, isNew)
			}
		}
	}
	g.notes = append(g.notes, r.notes...)
}

// disarm removes the hooks and the harmful settings from a git directory that a command has made.
func (g *guard) disarm(r *repair, gitDir string, isNew func(path string) bool) {
	g.madeGitDirs[gitDir] = gitDir != filepath.Join(g.places.workspace, ".git")
	for path, harmless := range g.harmfulEntries(gitDir) {
		if isNew(path) {
			r.restorePath(path, harmless)
		}
	}
}

// harmfulEntries returns the entries of a git directory that could make git run a program, each with what may stand in
// its place, which is nil for most.
func (g *guard) harmfulEntries(gitDir string) map[string]*entry {
	harmful := map[string]*entry{}
	hooks := filepath.Join(gitDir, "hooks")
	if info, err := os.Lstat(hooks); err == nil {
		entries, err := os.ReadDir(hooks)
		if err != nil || !info.IsDir() {
			harmful[hooks], entries = nil, nil
		}
		for _, hook := range entries {
			if !strings.HasSuffix(hook.Name(), ".sample") {
				harmful[filepath.Join(hooks, hook.Name())] = nil
			}
		}
	}
	isWorktree := func(value string) bool {
		return !filepath.IsAbs(value) && isWithinAny(g.places.projects, resolve(gitDir+string(filepath.Separator)+value))
	}
	for _, name := range []string{"config", "config.worktree"} {
		path := filepath.Join(gitDir, name)
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		data := readSmallFile(path)
		if harmless := harmlessPart(data, isWorktree); data == nil || !info.Mode().IsRegular() || !bytes.Equal(harmless, data) {
			harmful[path] = &entry{Mode: 0o644, Data: harmless}
		}
	}
	return harmful
}
