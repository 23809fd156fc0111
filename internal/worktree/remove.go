package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// cacheFolders are rebuilt by their tools, and so hold no work if git ignores them.
var cacheFolders = []string{"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}

// Status says what a worktree holds.
type Status struct {
	Worktree
	// CheckedOut is the branch that the worktree is on, or "" if it is on none.
	CheckedOut string
	// Work describes each thing that removing the worktree would lose, or that keeps it from being removed.
	Work []string

	// copies are the untracked files of the set-up that are the same as in the checkout.
	copies []string
}

// List returns the status of each of the checkout's worktrees, in the order of their names.
func (g Git) List(ctx context.Context, c Checkout) (listed []Status, _ error) {
	if !c.HasHadWorktrees() {
		return nil, nil
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	all, err := g.registrations(ctx, c)
	for _, r := range all {
		if filepath.Dir(r.dir) == c.Folder() {
			listed = append(listed, g.status(ctx, Worktree{c, filepath.Base(r.dir)}, r))
		}
	}
	slices.SortFunc(listed, func(a, b Status) int { return strings.Compare(a.Name, b.Name) })
	return listed, err
}

// Remove deletes a worktree and its branch, unless the worktree holds work. Then it changes nothing, and returns the status's Work.
func (g Git) Remove(ctx context.Context, w Worktree) (work []string, _ error) {
	missing := refusal("this repository has no worktree %.80q: `agent worktrees list` shows the names", w.Name)
	if CheckName(w.Name) != nil || !w.HasHadWorktrees() {
		return nil, missing
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	all, err := g.registrations(ctx, w.Checkout)
	if err != nil {
		return nil, err
	}
	r, registered := w.registrationIn(all)
	if !registered {
		return nil, missing
	}
	status := g.status(ctx, w, r)
	if len(status.Work) > 0 {
		return status.Work, nil
	}
	// With the copies out of the way git needs no --force, and so checks once more that nothing is lost.
	for _, path := range status.copies {
		if err := os.Remove(filepath.Join(w.Dir(), path)); err != nil {
			return nil, err
		}
	}
	if _, err := g.run(ctx, w.Root, "worktree", "remove", w.Dir()); err != nil {
		return nil, err
	}
	_, _ = g.run(ctx, w.Root, "branch", "-D", w.Branch()) // The branch stays if it is checked out elsewhere.
	return nil, nil
}

// status counts whatever it cannot check as work.
func (g Git) status(ctx context.Context, w Worktree, r registration) Status {
	s := Status{Worktree: w, CheckedOut: r.branch}
	if r.locked {
		s.Work = append(s.Work, "a lock from `git worktree lock`")
	}
	err := g.findCommits(ctx, &s, r)
	if err == nil && w.Exists() {
		err = g.findChanges(ctx, &s)
	}
	if err == nil && w.Exists() {
		err = g.findUntracked(ctx, &s)
	}
	if err != nil {
		s.Work = append(s.Work, fmt.Sprintf("files that cannot be checked (%v)", err))
	}
	return s
}

// findCommits looks for commits that are on none of the user's own branches.
func (g Git) findCommits(ctx context.Context, s *Status, r registration) error {
	args := []string{"rev-list", "--count", r.head}
	if g.hasBranch(ctx, s.Worktree) {
		args = append(args, "refs/heads/"+s.Branch())
	}
	args = append(args, "--not", "--exclude="+branchPrefix+"*")
	if r.branch != "" {
		args = append(args, "--exclude="+r.branch)
	}
	args = append(args, "--branches")
	// The checkout may be on no branch, or on one with the prefix. Only the worktree's own branch is no merge.
	if head, _ := g.run(ctx, s.Root, "symbolic-ref", "--quiet", "HEAD"); head != "refs/heads/"+s.Branch() {
		args = append(args, "HEAD")
	}
	output, err := g.run(ctx, s.Root, append(args, "--")...)
	if err != nil {
		return err
	}
	var count int
	if _, err := fmt.Sscan(output, &count); err != nil || count == 0 {
		return err
	}
	s.Work = append(s.Work, english.Plural(count, "unmerged commit", ""))
	return nil
}

// findChanges looks at the tracked files, and for what git keeps for this worktree alone.
func (g Git) findChanges(ctx context.Context, s *Status) error {
	gitDir, err := g.run(ctx, s.Dir(), "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	if exists(filepath.Join(gitDir, "modules")) {
		s.Work = append(s.Work, "submodules, which may have commits of their own")
		return nil
	}
	unfinished := []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"}
	if slices.ContainsFunc(unfinished, func(name string) bool { return exists(filepath.Join(gitDir, name)) }) {
		s.Work = append(s.Work, "an unfinished merge, rebase or bisection")
	}
	lines, err := g.paths(ctx, s.Dir(), "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	var changed, unwatched []string
	for _, line := range lines {
		changed = append(changed, line[len("XY "):])
	}
	s.addFiles("uncommitted change", changed)

	// Git's status passes over a file that is marked assume-unchanged or skip-worktree. Only the tag H says that it has neither mark.
	lines, err = g.paths(ctx, s.Dir(), "ls-files", "-z", "-v")
	for _, line := range lines {
		if tag, path, _ := strings.Cut(line, " "); tag != "H" && tag != "M" && exists(filepath.Join(s.Dir(), path)) {
			unwatched = append(unwatched, path)
		}
	}
	s.addFiles("unwatched file", unwatched)
	return err
}

// findUntracked looks at the files that git does not track, ignored or not.
func (g Git) findUntracked(ctx context.Context, s *Status) error {
	untracked, err := g.paths(ctx, s.Dir(), "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	all, err := g.paths(ctx, s.Dir(), "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	slices.Sort(untracked)
	var own, ignored []string
	for _, path := range all {
		_, isUntracked := slices.BinarySearch(untracked, path)
		switch {
		case !isUntracked && isInCache(path):
		case isSetUp(path) && areSame(filepath.Join(s.Dir(), path), filepath.Join(s.Root, path)):
			s.copies = append(s.copies, path)
		case isUntracked:
			own = append(own, path)
		default:
			ignored = append(ignored, path)
		}
	}
	s.addFiles("untracked file", own)
	s.addFiles("ignored file", ignored)
	return nil
}

// isInCache is false for a nested repository, which git lists with a final slash.
func isInCache(path string) bool {
	folders := strings.Split(path, "/")
	return !strings.HasSuffix(path, "/") && slices.ContainsFunc(folders[:len(folders)-1], func(name string) bool { return slices.Contains(cacheFolders, name) })
}

// areSame reports whether two paths are separate small files with the same content, or links with the same target.
func areSame(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil || os.SameFile(infoA, infoB) || infoA.Size() != infoB.Size() || infoA.Size() > maxSetUpFileBytes {
		return false
	}
	if kind := infoA.Mode().Type(); kind != infoB.Mode().Type() || kind&^fs.ModeSymlink != 0 {
		return false
	}
	contentA, errA := contentOf(a, infoA)
	contentB, errB := contentOf(b, infoB)
	return errA == nil && errB == nil && bytes.Equal(contentA, contentB)
}

func (s *Status) addFiles(kind string, paths []string) {
	const named = 3
	if len(paths) == 0 {
		return
	}
	examples := strings.Join(paths[:min(len(paths), named)], ", ")
	if len(paths) > named {
		examples += ", …"
	}
	s.Work = append(s.Work, fmt.Sprintf("%s (%s)", english.Plural(len(paths), kind, ""), examples))
}
