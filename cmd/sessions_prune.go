package cmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agent/internal/wire"
)

func newSessionsPrune(g *globals) *cobra.Command {
	var olderThan string
	var yes bool
	c := g.command("prune", "Trash the sessions that have not been used for a while", func(ctx context.Context, a *app, _ []string) error {
		age, err := parseAge(olderThan)
		if err != nil {
			return usage(err)
		}
		infos, err := a.host.List()
		errs, pruned := []error{err}, 0
		for _, info := range infos {
			if time.Since(info.Used) < age || info.Owner != nil || info.Trashed && !yes {
				continue
			}
			if yes {
				err = a.host.Purge(ctx, info.ID)
			} else {
				err = a.host.Update(ctx, info.ID, wire.Change{Trashed: new(true)})
			}
			if errs = append(errs, err); err == nil {
				pruned++
				fmt.Fprintln(g.stdout, info.ID)
			}
		}
		if yes {
			g.note("Purged %d.", pruned)
		} else {
			g.note("Moved %d to the trash. To delete them from the disk, add --yes.", pruned)
		}
		return errors.Join(errs...)
	})
	c.Example = "  agent sessions prune --older-than 30d"
	c.Flags().StringVar(&olderThan, "older-than", "", "how long unused, such as 12h, 30d or 8w")
	c.Flags().BoolVar(&yes, "yes", false, "purge them instead, those in the trash too")
	return c
}

// parseAge is time.ParseDuration with days and weeks.
func parseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		if digits, ok := strings.CutSuffix(text, suffix); ok {
			var count uint64
			count, err = strconv.ParseUint(digits, 10, 13) // any more would overflow
			age = time.Duration(count) * unit
		}
	}
	if err != nil || age < 0 {
		return 0, fmt.Errorf("--older-than takes a time such as 12h, 30d or 8w, not %q", text)
	}
	return age, nil
}
