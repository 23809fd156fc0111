package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const fetchTimeout = 3 * time.Minute

// Fetch gets a library with the user's npm, which runs with environ, unless the library is there already. Processes
// may fetch at the same time.
func (f Folder) Fetch(ctx context.Context, l Library, environ []string) error {
	if _, err := l.readArchive(f.path(l)); err == nil {
		return nil
	}
	npm, err := exec.LookPath("npm")
	if err != nil {
		return fmt.Errorf("npm is not installed, or not on the agent's PATH: install Node.js to fetch %s", l)
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return fmt.Errorf("cannot keep %s: %w", l, err)
	}
	scratch, err := os.MkdirTemp(string(f), "fetch-")
	if err != nil {
		return fmt.Errorf("cannot keep %s: %w", l, err)
	}
	defer os.RemoveAll(scratch)

	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	// pack only downloads: it installs no dependencies. With --prefix, npm does not look for a project's .npmrc in
	// the folders above, one of which may be a workspace.
	command := exec.CommandContext(ctx, npm, "pack", l.String(), "--prefix", scratch, "--pack-destination", scratch,
		"--ignore-scripts", "--no-dry-run", "--no-json", "--no-update-notifier", "--no-color", "--loglevel=error", "--fetch-retries=0")
	command.Dir, command.Env, command.WaitDelay = scratch, append([]string{}, environ...), time.Second
	output, err := command.CombinedOutput()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("npm could not fetch %s in %.0f minutes: check the network and npm's registry", l, fetchTimeout.Minutes())
	case err != nil:
		return fmt.Errorf("npm could not fetch %s: %s", l, reason(string(output), err))
	}

	fetched := filepath.Join(scratch, l.ArchiveName())
	if _, err := l.readArchive(fetched); errors.Is(err, ErrMissing) {
		return fmt.Errorf("what npm fetched does not have the hash of %s, so it was discarded: check `npm config get registry`", l)
	} else if err != nil {
		return err
	}
	return os.Rename(fetched, f.path(l))
}

// reason picks the line of npm's output that explains a failure. The lines before it hold only codes.
func reason(output string, failure error) string {
	for line := range strings.Lines(output) {
		line = strings.TrimPrefix(strings.TrimPrefix(line, "npm error"), "npm ERR!")
		if len(strings.Fields(line)) > 2 {
			return fmt.Sprintf("%.300s", strings.TrimSpace(line))
		}
	}
	return failure.Error()
}
