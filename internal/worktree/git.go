package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/session"
)

// Git changes worktrees, by running git.
type Git struct {
	DataDir string
	// Environ is git's environment. It must hold no keys, since a checkout runs the repository's filters.
	Environ []string
}

// run returns a command's output, without its last line end. The repository's hooks do not run.
func (g Git) run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Dir, cmd.Env = dir, append(slices.DeleteFunc(slices.Clone(g.Environ), choosesRepository), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", refusal("a worktree needs git, which is not on the PATH")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s failed: %.500s", args[0], strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// choosesRepository reports whether a variable would lead git away from the folder that it runs in. Git sets these for its hooks.
func choosesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
}

// paths is run for a command that ends each path with a zero byte.
func (g Git) paths(ctx context.Context, dir string, args ...string) ([]string, error) {
	output, err := g.run(ctx, dir, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

func (g Git) hasBranch(ctx context.Context, w Worktree) bool {
	_, err := g.run(ctx, w.Root, "show-ref", "--verify", "--quiet", "refs/heads/"+w.Branch())
	return err == nil
}

// registration is what git knows of a working tree, whether or not its folder is there.
type registration struct {
	dir, head string
	// branch is empty if the HEAD is detached.
	branch string
	locked bool
}

// registrations returns all the working trees of the checkout's repository.
func (g Git) registrations(ctx context.Context, c Checkout) (all []registration, _ error) {
	output, err := g.run(ctx, c.Root, "worktree", "list", "--porcelain")
	for block := range strings.SplitSeq(output, "\n\n") {
		var r registration
		for line := range strings.SplitSeq(block, "\n") {
			switch key, value, _ := strings.Cut(line, " "); key {
			case "worktree":
				r.dir = filepath.Clean(value)
			case "HEAD":
				r.head = value
			case "branch":
				r.branch = strings.TrimPrefix(value, "refs/heads/")
			case "locked":
				r.locked = true
			}
		}
		if r.dir != "" {
			all = append(all, r)
		}
	}
	return all, err
}

func (w Worktree) registrationIn(all []registration) (_ registration, found bool) {
	if at := slices.IndexFunc(all, func(r registration) bool { return r.dir == w.Dir() }); at >= 0 {
		return all[at], true
	}
	return registration{}, false
}

// refusal returns an error that the user can mend.
func refusal(format string, args ...any) error {
	return session.Errorf(session.BadRequest, format, args...)
}
