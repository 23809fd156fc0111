package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/project"
	"agent/internal/transcript"
)

const maxNameLength = 64

// CheckName reports why a name cannot be that of both a folder and a branch.
func CheckName(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	switch {
	case name == "" || len(name) > maxNameLength || strings.Trim(name, alphanumeric+"-_.") != "" || !strings.Contains(alphanumeric, name[:1]):
		return refusal("%.80q cannot name a worktree: use up to %d letters, digits, dots, dashes and underscores, starting with a letter or a digit", name, maxNameLength)
	case strings.Contains(name, "..") || strings.HasSuffix(name, ".") || strings.HasSuffix(name, ".lock"):
		return refusal("%q cannot name a worktree: a branch's name cannot hold two dots in a row, or end in a dot or in .lock", name)
	}
	return nil
}

// placeFor returns the place that corresponds to the folder dir in the worktree of that name, which need not exist.
func placeFor(dataDir, dir, name string) Place {
	if place, found := Find(dataDir, dir); found {
		place.Name = name
		return place
	}
	checkout := CheckoutOf(dataDir, dir)
	subfolder, _ := filepath.Rel(checkout.Root, dir) // The checkout holds that folder.
	return Place{Worktree{checkout, name}, subfolder}
}

// Create makes a worktree at the commit that the folder dir has checked out, and returns the place in it that
// corresponds to dir. For an empty name it makes one up. The notes are for the user.
func (g Git) Create(ctx context.Context, dir, name string) (_ Place, notes []string, _ error) {
	if name == "" {
		name = "task-" + transcript.NewID()[:6]
	}
	if err := CheckName(name); err != nil {
		return Place{}, nil, err
	}
	commit, err := g.headOf(ctx, dir)
	if err != nil {
		return Place{}, nil, err
	}
	place := placeFor(g.DataDir, dir, name)
	unlock, err := place.lock(ctx)
	if err != nil {
		return Place{}, nil, err
	}
	defer unlock()
	if place.Exists() {
		return Place{}, nil, refusal("the worktree %s exists already: choose another name, or continue its session with `agent -c --worktree=%[1]s`", name)
	}
	if g.hasBranch(ctx, place.Worktree) {
		return Place{}, nil, refusal("the branch %s exists already: choose another name for the worktree", place.Branch())
	}
	problems, err := g.add(ctx, place, "-b", place.Branch(), place.Dir(), commit)
	if err != nil {
		// Git leaves the branch behind. This deletes it only if it is still at that commit.
		_, _ = g.run(context.WithoutCancel(ctx), place.Root, "update-ref", "-d", "refs/heads/"+place.Branch(), commit)
		return Place{}, nil, err
	}
	notes = []string{fmt.Sprintf("Working on the branch %s, in %s", place.Branch(), place.Workspace())}
	if changes, _ := g.run(ctx, dir, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"); changes != "" {
		notes = append(notes, "The worktree starts from your last commit, without your uncommitted changes.")
	}
	return place, append(notes, problems...), nil
}

// headOf returns the commit that dir has checked out.
func (g Git) headOf(ctx context.Context, dir string) (string, error) {
	if !exists(filepath.Join(project.Root(dir), ".git")) {
		return "", refusal("a worktree needs a git repository, and %s is not in one", dir)
	}
	if _, err := g.run(ctx, dir, "rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	commit, err := g.run(ctx, dir, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
	if err != nil && ctx.Err() == nil {
		return "", refusal("a worktree starts from a commit, and this branch has none yet: commit something first")
	}
	return commit, err
}

// add runs `git worktree add` for a worktree whose folder does not exist, and prepares the place for a session.
// It returns a note for each part of the set-up that could not be copied.
func (g Git) add(ctx context.Context, place Place, args ...string) (problems []string, _ error) {
	if err := os.MkdirAll(place.Folder(), 0o700); err != nil {
		return nil, err
	}
	if _, err := g.run(ctx, place.Root, append([]string{"worktree", "add", "--quiet"}, args...)...); err != nil {
		if ctx.Err() != nil { // Git was killed, and so has not removed its half-made folder.
			_, _ = g.run(context.WithoutCancel(ctx), place.Root, "worktree", "remove", "--force", "--force", place.Dir())
		}
		return nil, err
	}
	return g.copySetUp(ctx, place), place.makeSubfolder()
}

// makeSubfolder creates the folder, which is missing if the commit has no file in it.
func (p Place) makeSubfolder() error {
	top, err := os.OpenRoot(p.Dir())
	if err != nil {
		return err
	}
	defer top.Close()
	return top.MkdirAll(filepath.Clean(p.Subfolder), 0o777)
}

// Restore makes a place again if it is gone, so that its sessions can go on. The worktree gets its branch back or,
// if that is gone too, a new one at the checkout's commit. The note says what was done, and is empty if nothing was.
func (g Git) Restore(ctx context.Context, place Place) (note string, _ error) {
	if exists(place.Workspace()) {
		return "", nil
	}
	unlock, err := place.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if place.Exists() {
		return "", place.makeSubfolder()
	}
	all, err := g.registrations(ctx, place.Checkout)
	if err != nil {
		return "", err
	}
	var args []string
	var from string
	isCheckedOut := slices.ContainsFunc(all, func(r registration) bool { return r.branch == place.Branch() })
	switch old, registered := place.registrationIn(all); {
	case registered && old.branch != "":
		args, from = []string{"--force", place.Dir(), old.branch}, "the branch "+old.branch
	case registered:
		args, from = []string{"--force", "--detach", place.Dir(), old.head}, "its last commit"
	case isCheckedOut:
		args, from = []string{"--detach", place.Dir(), place.Branch()}, "the last commit of "+place.Branch()+", with no branch, since that one is checked out elsewhere"
	case g.hasBranch(ctx, place.Worktree):
		args, from = []string{place.Dir(), place.Branch()}, "the branch "+place.Branch()
	default:
		args, from = []string{"-b", place.Branch(), place.Dir(), "HEAD"}, "the latest commit in "+place.Root
	}
	problems, err := g.add(ctx, place, args...)
	if errors.Is(err, context.Canceled) {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("the worktree %s is gone, and cannot be made again: %w", place.Name, err)
	}
	note = fmt.Sprintf("The worktree %s was gone, and has been made again from %s.", place.Name, from)
	return strings.Join(append([]string{note}, problems...), " "), nil
}
