package cmd

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"agent/internal/host"
	"agent/internal/session"
	"agent/internal/workspace"
	"agent/internal/worktree"
)

// anyName is what a bare --worktree is set to. It is no valid name, and --help shows it.
const anyName = "<NAME>"

// worktreeFlag is --worktree[=NAME].
type worktreeFlag struct {
	given bool
	// name is empty if one is to be made up.
	name string
}

func (f *worktreeFlag) addTo(c *cobra.Command) {
	c.Flags().VarPF(f, "worktree", "", "work on a new git branch in a folder of its own; with -c, continue in that worktree").NoOptDefVal = anyName
}

func (f *worktreeFlag) String() string { return f.name }
func (*worktreeFlag) Type() string     { return "" }

func (f *worktreeFlag) Set(value string) error {
	*f = worktreeFlag{given: true}
	if value == anyName {
		return nil
	}
	f.name = value
	return worktree.CheckName(value)
}

// refuseDetachedName refuses a command line with `--worktree fix-login`, which would make up a name and send
// "fix-login" to the model. A word without a dash or an underscore may well start a prompt, and is left alone.
func refuseDetachedName(line []string) error {
	i := slices.Index(line, "--worktree")
	if i < 0 || i+1 == len(line) || slices.Contains(line[:i], "--") {
		return nil
	}
	word := line[i+1]
	if !strings.ContainsAny(word, "-_") || worktree.CheckName(word) != nil {
		return nil
	}
	return usage("to name the worktree, write --worktree=%s. If that word is for the model, put -- before it", word)
}

// latest returns the session that -c continues with this flag.
func (f *worktreeFlag) latest(a *app) (string, error) {
	for _, info := range a.host.WorktreeSessions() {
		if (f.name == "" || info.Worktree == f.name) && !info.Trashed && !info.Provisional {
			return info.ID, nil
		}
	}
	return "", usage("there is no session to continue in such a worktree: leave out -c, or see `agent worktrees list`")
}

// worktrees is what an app has opened and made of its repository's worktrees.
type worktrees struct {
	git worktree.Git

	mu     sync.Mutex
	opened []*workspace.Workspace
	made   []worktree.Worktree
}

// openWorktree opens a place with the flags that the app's own workspace has.
func (a *app) openWorktree(s setup, place worktree.Place) (host.Workspace, error) {
	s.Dir = place.Workspace()
	w, err := workspace.Open(s.Options)
	if err != nil {
		return host.Workspace{}, err
	}
	a.worktrees.mu.Lock()
	defer a.worktrees.mu.Unlock()
	a.worktrees.opened = append(a.worktrees.opened, w)
	return a.hostWorkspace(w, s.runs)
}

// createWorktree makes a worktree, and returns the workspace in it and notes for the user.
func (a *app) createWorktree(ctx context.Context, name string) (dir string, notes []string, _ error) {
	place, notes, err := a.worktrees.git.Create(ctx, a.Dir, name)
	if err != nil {
		return "", nil, err
	}
	a.worktrees.mu.Lock()
	defer a.worktrees.mu.Unlock()
	a.worktrees.made = append(a.worktrees.made, place.Worktree)
	return place.Workspace(), notes, nil
}

// closeWorktrees closes the worktrees' workspaces. It then removes each worktree that this process made and
// that no session has used, unless it holds work. The host must have been closed.
func (a *app) closeWorktrees() {
	for _, w := range a.worktrees.opened {
		w.Close()
	}
	for _, made := range a.worktrees.made {
		if !slices.ContainsFunc(a.host.WorktreeSessions(), func(info session.Info) bool { return info.Worktree == made.Name }) {
			_, _ = a.worktrees.git.Remove(context.Background(), made) // `agent worktrees clean` says why it has stayed.
		}
	}
}
