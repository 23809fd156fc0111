package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	reviewTimeout  = 30 * time.Second
	maxReviewFiles = 300
)

// Review asks for the changes that /review is about.
type Review struct {
	Workspace string
	Environ   []string
	// Arguments may start with a branch, a commit or a range. If not, the uncommitted changes are meant.
	Arguments string
	// Withheld reports whether the model may not read a file, whose changes are then left out.
	Withheld func(path string) bool
	// MaxBytes limits the diff.
	MaxBytes int
}

// comparison is a set of changes, as the revisions to give to git diff.
type comparison struct {
	title     string
	revisions []string
}

// withWorkingTree reports whether the changes end at the files as they are now.
func (c comparison) withWorkingTree() bool { return len(c.revisions) == 1 }

// Changes returns a title for the changes, and the list of their files followed by their diff.
func (r Review) Changes(ctx context.Context) (title, text string, err error) {
	if !hasGit(Root(r.Workspace)) {
		return "", "", errors.New("the workspace is not in a git repository")
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	g := git{r.Workspace, r.Environ}
	noFilters, ok := g.withoutFilters(ctx)
	if !ok {
		return "", "", errors.New("git cannot be run, or the repository's config cannot be read")
	}
	var first string
	if words := strings.Fields(r.Arguments); len(words) > 0 {
		first = strings.TrimRight(words[0], ",:")
	}
	c := g.comparisonFor(ctx, first)
	diff := slices.Concat(noFilters, []string{
		"--literal-pathspecs", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--relative",
		"--ignore-submodules=dirty", "--submodule=short",
	}, c.revisions)
	changed, changedList, err := r.listFiles(ctx, g, "Changed files:", slices.Concat(diff, []string{"--name-only", "--"}))
	var newList string
	if err == nil && c.withWorkingTree() {
		_, newList, err = r.listFiles(ctx, g, "New files that the diff lacks, which you must read:", []string{"ls-files", "--others", "--exclude-standard"})
	}
	text = changedList + newList
	if err == nil && len(changed) > 0 {
		var patch string
		patch, err = g.output(ctx, r.MaxBytes, slices.Concat(diff, []string{"--"}, changed))
		text += "\n" + patch
	}
	if err != nil {
		return "", "", fmt.Errorf("git could not list %s: %w", c.title, err)
	}
	return c.title, strings.ToValidUTF8(text, "\uFFFD"), nil
}

// listFiles runs a command that prints paths. It returns those that are not withheld, and a list of them under heading.
func (r Review) listFiles(ctx context.Context, g git, heading string, args []string) (paths []string, list string, err error) {
	lines, err := g.lines(ctx, maxReviewFiles, args...)
	if err != nil || len(lines) == 0 {
		return nil, "", err
	}
	list, withheld := heading+"\n", 0
	for _, line := range lines[:min(len(lines), maxReviewFiles)] {
		path := line
		if unquoted, err := strconv.Unquote(line); err == nil && line[0] == '"' {
			path = unquoted
		}
		if r.Withheld(path) {
			withheld++
			continue
		}
		paths, list = append(paths, path), list+line+"\n"
	}
	if withheld > 0 {
		list += fmt.Sprintf("(%d more that you may not read)\n", withheld)
	}
	if len(lines) > maxReviewFiles {
		list += "(and more, which are left out: say so in the review)\n"
	}
	return paths, list, nil
}

// comparisonFor returns the changes that a word names, or the uncommitted ones if it names none.
func (g git) comparisonFor(ctx context.Context, word string) comparison {
	if from, to, isRange := strings.Cut(word, ".."); isRange {
		if base, tip := g.commit(ctx, from), g.commit(ctx, strings.TrimPrefix(to, ".")); base != "" && tip != "" {
			return comparison{"the changes in " + word, []string{g.mergeBase(ctx, base, tip), tip}}
		}
	}
	named := g.commit(ctx, word)
	if named == "" {
		return comparison{"the uncommitted changes", []string{g.commitOrEmptyTree(ctx, "HEAD")}}
	}
	if word == "HEAD" || g.commit(ctx, "refs/heads/"+word) == "" && g.commit(ctx, "refs/remotes/"+word) == "" {
		return comparison{"the commit " + g.line(ctx, "log", "-1", "--no-show-signature", "--no-color", "--format=%h (%s)", named, "--"),
			[]string{g.commitOrEmptyTree(ctx, named+"^"), named}}
	}
	return g.branchComparison(ctx, word, named)
}

// branchComparison takes a branch as the base of the work that is checked out. But from the
// main branch it is the named branch that is under review, and so is a branch that is itself checked out.
func (g git) branchComparison(ctx context.Context, branch, tip string) comparison {
	current, main := g.line(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"), g.mainBranch(ctx)
	switch {
	case current == main && main != "" && branch != main && !strings.HasSuffix(branch, "/"+main):
		return comparison{"the changes on " + branch + " since it left " + main, []string{g.mergeBase(ctx, "HEAD", tip), tip}}
	case branch == current && main != "":
		branch, tip = main, g.commit(ctx, main)
	}
	return comparison{"the changes here since " + branch, []string{g.mergeBase(ctx, tip, "HEAD")}}
}

// mainBranch returns the local branch that others are merged into, or "".
func (g git) mainBranch(ctx context.Context) string {
	remote := strings.TrimPrefix(g.line(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"), "origin/")
	for _, name := range []string{remote, "main", "master"} {
		if name != "" && g.commit(ctx, "refs/heads/"+name) != "" {
			return name
		}
	}
	return ""
}

// commit returns the ID of the commit that name stands for, or "".
func (g git) commit(ctx context.Context, name string) string {
	if name == "" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") {
		return ""
	}
	return g.line(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
}

// commitOrEmptyTree lets a first commit, or a repository that has none yet, be compared with nothing.
func (g git) commitOrEmptyTree(ctx context.Context, name string) string {
	if id := g.commit(ctx, name); id != "" {
		return id
	}
	return g.line(ctx, "hash-object", "--no-filters", "-t", "tree", os.DevNull)
}

// mergeBase returns the last commit that two have in common, or base if there is none.
func (g git) mergeBase(ctx context.Context, base, tip string) string {
	if common := g.line(ctx, "merge-base", base, tip); common != "" {
		return common
	}
	return base
}

// line returns the first line that a command prints, or "" if it fails.
func (g git) line(ctx context.Context, args ...string) string {
	lines, err := g.lines(ctx, 1, args...)
	if err != nil || len(lines) == 0 {
		return ""
	}
	return lines[0]
}

// output returns what a command prints. Past limit bytes it stops the command, and says that the rest is missing.
func (g git) output(ctx context.Context, limit int, args []string) (string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd, stdout, err := g.start(ctx, args)
	if err != nil {
		return "", err
	}
	printed, err := io.ReadAll(io.LimitReader(stdout, int64(limit)+1))
	if len(printed) <= limit {
		return string(printed), errors.Join(err, cmd.Wait())
	}
	stop()
	_ = cmd.Wait() // The error only says that git was killed.
	return string(printed[:limit]) + "\n(The diff is cut here. Read the rest of the changed files yourself.)", nil
}
