package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agent/internal/transcript"
	"agent/store"
)

// checkPatience bounds the check of one file, since damage can send bbolt in circles.
const checkPatience = 5 * time.Minute

func newDoctor(g *globals) *cobra.Command {
	c := g.command("doctor", "Check the config and every session file, and rebuild listings", g.doctor)
	c.Long = `Check the config, and every session of every workspace against its checksums.
A damaged file is named and left as it is. Sidecars, which listings read, are
rebuilt. The exit code is 1 if a session is damaged, and 2 if the config is.`
	return c
}

func (g *globals) doctor(ctx context.Context, a *app, _ []string) error {
	report := func(topic, format string, args ...any) {
		fmt.Fprintf(g.stdout, "%-9s%s\n", topic, transcript.Line(fmt.Sprintf(format, args...)))
	}
	if _, err := os.Stat(a.config.File); err != nil {
		report("config", "%s (none yet)", a.config.File)
	} else {
		report("config", "%s", a.config.File)
	}
	if endpoint, err := a.config.Resolve(g.model); err != nil {
		report("model", "%v", err)
	} else {
		report("model", "%s at %s", endpoint.Name, endpoint.BaseURL)
	}
	report("data", "%s", a.config.DataDir)

	paths, err := a.store.Paths()
	if err != nil {
		return err
	}
	damaged := 0
	for _, path := range paths {
		mended, err := a.examine(ctx, path)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, store.ErrNotFound): // purged meanwhile
		case err != nil:
			damaged++
			report("problem", "%v", err)
		case mended:
			report("rebuilt", "the sidecar of %s", store.IDOf(path))
		}
	}
	report("sessions", "%d checked, %d with a problem", len(paths), damaged)
	if damaged > 0 {
		return errors.New("some sessions cannot be read: import a backup of each, or remove it with `agent sessions purge ID --yes`")
	}
	return nil
}

// examine checks a session's file or, if it is in use, a snapshot of it.
func (a *app) examine(ctx context.Context, path string) (mended bool, err error) {
	if err = checkInChild(ctx, path); err == nil {
		mended, err = store.Mend(path)
	}
	if !errors.Is(err, store.ErrLocked) {
		return mended, err
	}
	copied, err := a.copySession(ctx, store.IDOf(path), a.config.DataDir)
	if err != nil {
		return false, err
	}
	defer os.Remove(copied)
	if err := checkInChild(ctx, copied); err != nil {
		return false, errors.New(strings.ReplaceAll(err.Error(), copied, path))
	}
	return false, nil
}

// checkInChild runs store.Check where a crash costs only the check.
func checkInChild(ctx context.Context, path string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	output, err := exec.CommandContext(ctx, binary, "check-file", path).Output()
	verdict := strings.TrimSpace(string(output))
	if _, crashed := errors.AsType[*exec.ExitError](err); crashed {
		return &store.DamagedError{Path: path, Cause: "its structure is broken"}
	}
	switch {
	case verdict == store.ErrLocked.Error():
		return store.ErrLocked
	case verdict != "":
		return errors.New(verdict)
	}
	return err
}

// newCheckFile is checkInChild's child. It prints what is wrong, if anything.
func newCheckFile(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "check-file PATH", Hidden: true, Args: arguments(1),
		Run: func(_ *cobra.Command, args []string) {
			if err := store.Check(args[0]); err != nil {
				fmt.Fprintln(g.stdout, err)
			}
		},
	}
}
