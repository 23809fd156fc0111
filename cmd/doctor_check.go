package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agent/store"
)

// checkPatience bounds the check of one file, since damage can send bbolt in circles.
const checkPatience = 5 * time.Minute

// verdict carries store.Check's error from one process to another.
type verdict struct {
	Locked, Gone         bool
	Damage, Newer, Error string
}

// newCheckFile is checkInChild's child.
func newCheckFile(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "check-file PATH", Hidden: true, Args: arguments(1),
		RunE: func(_ *cobra.Command, args []string) error {
			err := store.Check(args[0])
			v := verdict{Locked: errors.Is(err, store.ErrLocked), Gone: errors.Is(err, store.ErrNotFound)}
			if damaged, ok := errors.AsType[*store.DamagedError](err); ok {
				v.Damage = damaged.Cause
			} else if newer, ok := errors.AsType[*store.NewerError](err); ok {
				v.Newer = newer.Cause
			} else if err != nil {
				v.Error = err.Error()
			}
			return json.NewEncoder(g.stdout).Encode(v)
		},
	}
}

// checkInChild runs store.Check where a crash costs only the check. Its errors
// speak of original, of which the file at path may be a copy.
func checkInChild(ctx context.Context, path, original string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	patient, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	output, err := exec.CommandContext(patient, binary, "check-file", "--", path).Output()
	var v verdict
	if err == nil {
		err = json.Unmarshal(output, &v)
	}
	switch _, crashed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case crashed:
		return &store.DamagedError{Path: original, Cause: "its structure is broken"}
	case v.Damage != "":
		return &store.DamagedError{Path: original, Cause: v.Damage}
	case v.Newer != "":
		return &store.NewerError{Path: original, Cause: v.Newer}
	case v.Locked:
		return store.ErrLocked
	case v.Gone:
		return store.ErrNotFound
	case v.Error != "":
		return errors.New(strings.ReplaceAll(v.Error, path, original))
	}
	return err
}
