package cmd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"agent/internal/host"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

func newSessionsAdopt(g *globals) *cobra.Command {
	c := g.command("adopt FOLDER|ID", "Move a renamed folder's sessions, or one session, into this workspace", g.adopt)
	c.Example = "  mv ~/old ~/new && cd ~/new && agent sessions adopt ~/old"
	return c
}

func (g *globals) adopt(_ context.Context, a *app, args []string) error {
	ids := a.sessionsToAdopt(args[0])
	if len(ids) == 0 {
		return usage(fmt.Errorf("%s is neither a session nor another workspace that has any: `agent doctor` names the workspaces that are gone", args[0]))
	}
	var errs []error
	for _, id := range ids {
		if err := a.host.Adopt(id); err != nil {
			errs = append(errs, err)
		} else {
			fmt.Fprintln(g.stdout, id)
		}
	}
	g.note("Moved %s to %s.", english.Plural(len(ids)-len(errs), "session", ""), a.Dir)
	return errors.Join(errs...)
}

func (a *app) sessionsToAdopt(name string) (ids []string) {
	if _, err := a.Store.Path(name); err == nil {
		return []string{name}
	}
	path, _ := filepath.Abs(name)
	resolved, _ := workspace.Resolve(path)
	parent, _ := workspace.Resolve(filepath.Dir(path))
	for _, spelling := range []string{path, filepath.Join(parent, filepath.Base(path)), resolved} {
		for _, info := range a.host.SessionsOf(spelling) {
			ids = append(ids, info.ID)
		}
		if len(ids) > 0 {
			break
		}
	}
	return ids
}

// adoptionHints offers the sessions of workspaces that are gone. Unless this workspace
// is empty, it offers only those that it could be by one renaming or one move.
func (a *app) adoptionHints(empty bool) []string {
	const most = 3
	var likely, others []string
	for _, gone := range a.host.GoneWorkspaces() {
		hint := transcript.Line(fmt.Sprintf("%s. If this folder took its place, run %s", describeGone(gone), adoptCommand(gone)))
		if filepath.Dir(gone.Path) == filepath.Dir(a.Dir) || filepath.Base(gone.Path) == filepath.Base(a.Dir) {
			likely = append(likely, hint)
		} else if empty {
			others = append(others, hint)
		}
	}
	likely = append(likely, others...)
	if len(likely) > most {
		return append(likely[:most], "`agent doctor` names the other workspaces that are gone")
	}
	return likely
}

// otherSessionHints tells a script that has nothing to continue where its session may be.
func (a *app) otherSessionHints() []string {
	hints := a.adoptionHints(true)
	if nearby, found := a.host.LatestInRepository(); found {
		return append([]string{fmt.Sprintf("For the repository's latest, use `-C %s --session %s`", shellWord(nearby.Workspace), nearby.ID)}, hints...)
	}
	return hints
}

func describeGone(gone host.OtherWorkspace) string {
	return fmt.Sprintf("The workspace %s is gone, and has %s (latest: “%s”)",
		gone.Path, english.Plural(len(gone.Sessions), "session", ""), strings.TrimSpace(gone.Sessions[0].Title))
}

func adoptCommand(gone host.OtherWorkspace) string {
	return "`agent sessions adopt " + shellWord(gone.Path) + "`"
}

// shellWord quotes text, if need be, for a command that the user will copy.
func shellWord(text string) string {
	if quoted, err := syntax.Quote(text, syntax.LangBash); err == nil {
		return quoted
	}
	return text
}
