package project

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// gitTimeout keeps a huge or a remote working tree from holding up the first reply.
	gitTimeout   = 2 * time.Second
	maxChanges   = 20
	lastCommits  = 5
	maxLineRunes = 120
)

// GitState describes the repository that workspace is in: the branch, the short
// status without the paths that are withheld, and the last commits. It is empty
// where there is no repository, or no git.
func GitState(ctx context.Context, workspace string, environ []string, withheld func(path string) bool) string {
	if !hasGit(Root(workspace)) { // This is cheaper than starting git.
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	g := git{workspace, environ}
	// The commits come first, so that they are kept even if the status times out.
	commits, _ := g.lines(ctx, lastCommits, "log", "-n", strconv.Itoa(lastCommits), "--no-show-signature", "--no-color", "--format=%h %s", "--")
	lines := g.status(ctx, withheld)
	if len(commits) > 0 {
		lines = slices.Concat(lines, []string{"Last commits:"}, commits)
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s", maxLineRunes, line)
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD")
}

// git runs commands that nobody has approved, in a folder that may have come from
// anywhere. So it turns off each setting by which a repository makes git run a program.
type git struct {
	dir     string
	environ []string
}

// withoutFilters returns the arguments that turn off the repository's filters, which git
// would run to compare a file. It reports false if that cannot be done.
func (g git) withoutFilters(ctx context.Context) (args []string, ok bool) {
	const maxFilters = 100
	filters, err := g.lines(ctx, maxFilters, "config", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // There is no filter.
	}
	if err != nil || len(filters) > maxFilters || strings.Contains(strings.Join(filters, ""), "=") {
		return nil, false
	}
	for _, name := range filters {
		args = append(args, "-c", name+"=")
	}
	return args, true
}

func (g git) status(ctx context.Context, withheld func(path string) bool) []string {
	args, ok := g.withoutFilters(ctx)
	if !ok {
		return nil
	}
	// A submodule has a config of its own, so its files are not looked at.
	args = append(args, "status", "--short", "--branch", "--no-renames", "--no-ahead-behind", "--ignore-submodules=dirty", "--", ".")
	output, err := g.lines(ctx, 1+maxChanges, args...)
	if err != nil || len(output) == 0 {
		return nil
	}
	lines := []string{"Branch: " + strings.TrimPrefix(output[0], "## "), "Status:"}
	if len(output) == 1 {
		lines[1] += " clean"
	}
	for i, change := range output[1:] {
		path := change[min(len("XY "), len(change)):]
		if unquoted, err := strconv.Unquote(path); err == nil {
			path = unquoted
		}
		if i == maxChanges {
			lines = append(lines, "(and more)")
		} else if !withheld(strings.TrimSuffix(path, "/")) {
			lines = append(lines, change)
		}
	}
	return lines
}

// start starts a command, and returns its output. The caller must wait for the command.
func (g git) start(ctx context.Context, args []string) (*exec.Cmd, io.Reader, error) {
	settings := []string{
		"--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.quotePath=false", "-c", "color.status=false", "-c", "status.relativePaths=true",
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	// With no protocol allowed, a partial clone fetches nothing that it lacks.
	cmd.Dir, cmd.Env = g.dir, slices.Concat(g.environ, []string{"GIT_ALLOW_PROTOCOL=none", "LC_ALL=C"})
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return cmd, stdout, cmd.Start()
}

// lines returns the lines that a command prints, and stops it once there are more than limit.
func (g git) lines(ctx context.Context, limit int, args ...string) (lines []string, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd, stdout, err := g.start(ctx, args)
	if err != nil {
		return nil, err
	}
	for scanner := bufio.NewScanner(stdout); len(lines) <= limit && scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	if len(lines) > limit {
		stop()
		_ = cmd.Wait() // The error only says that git was killed.
		return lines, nil
	}
	return lines, cmd.Wait()
}
