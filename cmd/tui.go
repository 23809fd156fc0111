package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/adopt"
	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/headless"
	"agent/internal/httpapi"
	"agent/internal/model/demo"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
	"agent/tui"
)

type tuiOptions struct {
	*invocation
	prompt, session  string
	latest, demo     bool
	companion        bool
	browserApprovals bool
	appendPrompt     string
	guests           guestPort
	worktree         worktreeFlag
	permissions      workspace.Permissions
}

func newTUI(inv *invocation) *cobra.Command {
	o := &tuiOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "agent [PROMPT]",
		Short: "A coding agent for the terminal that can show its work",
		Example: `  agent --demo                  try it, with no key and no network
  agent -m ollama/qwen3-coder   start a session in this folder
  agent -c                      continue the latest one
  agent --worktree=fix-login    work on a branch and in a folder of its own
  agent -- list sessions        send words that look like a command as a prompt`,
		Args: cobra.ArbitraryArgs,
		RunE: func(c *cobra.Command, args []string) error {
			if err := refuseNearMiss(c, args, o.latest || o.session != ""); err != nil {
				return err
			}
			if err := refuseDetachedName(inv.args); err != nil {
				return err
			}
			o.prompt = strings.Join(args, " ")
			return o.run(c.Context())
		},
	}
	flags := c.Flags()
	flags.BoolVarP(&o.latest, "continue", "c", false, "continue the session that you used last in this workspace")
	flags.StringVar(&o.session, "session", "", "continue the session `ID`")
	flags.BoolVar(&o.companion, "companion", false, "open the companion's port at once, and show its link")
	flags.BoolVar(&o.browserApprovals, "browser-approvals", false, "let the companion answer approvals too")
	flags.BoolVar(&o.demo, "demo", false, "run a scripted model in a temporary workspace")
	addPermissionFlags(c, &o.permissions)
	addYesFlag(c, &o.permissions)
	addAppendPromptFlag(c, &o.appendPrompt)
	o.guests.addTo(c)
	o.worktree.addTo(c)
	return c
}

func (o *tuiOptions) run(ctx context.Context) error {
	if err := exclusive(map[string]bool{"--continue": o.latest, "--session": o.session != "", "--demo": o.demo}); err != nil {
		return err
	}
	if err := exclusive(map[string]bool{"--worktree": o.worktree.given, "--session": o.session != "", "--demo": o.demo}); err != nil {
		return err
	}
	if !o.demo && o.Interactive() && console.IsTerminal(o.Out) {
		if err := o.offerTrust(ctx); err != nil {
			return err
		}
	}
	return o.start(ctx)
}

func (o *tuiOptions) start(ctx context.Context) error {
	options := workspace.Options{Demo: o.demo, Permissions: o.permissions, AppendPrompt: o.appendPrompt}
	err := o.withApp(setup{kind: session.Terminal, attended: true, runs: true, browserApprovals: o.browserApprovals, Options: options},
		func(a *app) error { return o.show(ctx, a) })
	if elsewhere, moved := errors.AsType[continueElsewhere](err); moved {
		o.workspace, o.session, o.latest = elsewhere.Workspace, elsewhere.ID, false
		return o.run(ctx)
	}
	if !errors.Is(err, config.ErrNoModel) || !o.hasTerminal() {
		return cmp.Or(err, ctx.Err()) // err comes first, so that a signal cannot hide a failure to save the draft.
	}
	if err := o.firstRun(ctx); err != nil {
		return err
	}
	return o.start(ctx)
}

func (o *tuiOptions) hasTerminal() bool { return console.IsTerminal(o.In) && console.IsTerminal(o.Out) }

func (o *tuiOptions) show(ctx context.Context, a *app) error {
	if err := a.checkModel(); err != nil {
		return err
	}
	if !o.hasTerminal() {
		return usage("this needs a terminal: from a script or a pipe, use `agent send`")
	}
	options := o.screenOptions(a)
	options.Prompt = o.prompt
	options.Notes = append(options.Notes, workspace.Warnings(a.Config)...)
	if a.FlagMode() == "" && a.RememberedMode() == session.Auto {
		if err := a.Sandboxes.CheckAuto(); err != nil {
			options.Notes = append(options.Notes, "The mode remembered for this workspace is not used: "+err.Error())
		}
	}
	if o.demo {
		a.purgeOldDemos(ctx)
		options.Prompt = cmp.Or(o.prompt, demo.Prompt)
	}
	shown, err := o.open(ctx, a, &options.Notes)
	if err != nil {
		return err
	}
	options.Session = shown
	if o.companion || a.Config.Companion.Start {
		links, err := a.companion.Links(httpapi.Invite{Session: shown.ID()})
		switch {
		case err == nil:
			options.Notes = append(options.Notes, "The companion is at:", links.URL)
		case o.companion:
			return err
		default: // Another terminal has the configured port. This one is useful without it.
			options.Notes = append(options.Notes, err.Error())
		}
	}
	chats, notes, err := a.serveGuests(o.guests)
	if err != nil {
		return err
	}
	options.Notes = slices.Concat(options.Notes, notes, chats)
	a.Programs.Listen(a.host, nil)
	options.Switched = func(next session.Held) { shown = next }
	finishes := false
	if !o.demo {
		options.FinishHeadless = func() { finishes = true }
	}
	if err := tui.Run(ctx, options); err != nil {
		return err
	}
	if finishes {
		return o.finishHeadless(ctx, a, shown)
	}
	if o.demo {
		o.Note("The demo is temporary: the next one deletes it. To see it again: agent companion --demo")
		return nil
	}
	for _, unseen := range a.host.Background() {
		o.Note("Interrupted “%s”: agent --session %s", transcript.Line(unseen.Title), unseen.ID)
	}
	if !shown.Info().Provisional {
		o.Note("To continue: agent --session %s", shown.ID())
	}
	return nil
}

// open claims the session that the flags name, or a new one.
func (o *tuiOptions) open(ctx context.Context, a *app, notes *[]string) (session.Held, error) {
	target := session.Open{ID: o.session}
	var err error
	switch {
	case o.latest && o.worktree.given:
		target.ID, err = o.worktree.latest(a)
	case o.latest:
		target.ID, err = o.latestID(ctx, a, notes)
	case o.worktree.given:
		var made []string
		target.Workspace, made, err = a.createWorktree(ctx, o.worktree.name)
		*notes = append(*notes, made...)
	}
	if err != nil {
		return nil, err
	}
	shown, err := a.host.Open(ctx, target)
	if owned, isOwned := errors.AsType[*session.OwnedError](err); isOwned {
		return o.openOwned(ctx, a, owned, notes)
	}
	return shown, err
}

// openOwned follows a session that another process owns until it is free, or forks it.
// A headless owner leaves when its turn ends, so then there is nothing to ask.
func (o *tuiOptions) openOwned(ctx context.Context, a *app, owned *session.OwnedError, notes *[]string) (session.Held, error) {
	o.Note("The %v.", owned)
	answer := "follow"
	if owned.Owner != session.Headless {
		var err error
		answer, err = o.Ask(ctx, "Fork it, and continue in a copy? Or type follow, to watch it. [Y/n/follow]")
		if err != nil {
			return nil, usage("%w", owned)
		}
	}
	switch {
	case strings.EqualFold(answer, "follow") || strings.EqualFold(answer, "f"):
		o.Note("Following it, and waiting for it to be free. Ctrl+C leaves it running.")
		return headless.FollowUntilFree(ctx, headless.NewPrinter(o.Console, false), a.host, owned)
	case answer != "" && !console.IsYes(answer):
		return nil, usage("%w", owned)
	}
	*notes = append(*notes, "This is a fork of session "+owned.ID+".")
	fork, err := session.Call(ctx, a.host.Session(owned.ID), session.Fork{})
	if err != nil {
		return nil, err
	}
	return a.host.Open(ctx, session.Open{ID: fork})
}

// continueElsewhere is an error that makes the command start again in another session's
// workspace, so that the config and the trust of that folder apply.
type continueElsewhere struct{ session.Info }

func (e continueElsewhere) Error() string { return "the session belongs to " + e.Workspace }

// latestID returns the session that -c continues, or "" for a new one.
func (o *tuiOptions) latestID(ctx context.Context, a *app, notes *[]string) (string, error) {
	info, found, err := a.host.LatestAttended()
	if err != nil {
		return "", err
	}
	if found {
		if later, _, _ := a.host.Latest(); later.ID != info.ID && later.Scripted {
			*notes = append(*notes, "A script has used session "+later.ID+" since. /sessions opens it.")
		}
		return info.ID, nil
	}
	if nearby, found := a.host.LatestInRepository(); found {
		o.Note("There is no earlier session here. The repository's latest is “%s” (%s), in %s.", nearby.Title, nearby.ID, nearby.Workspace)
		if o.Confirm(ctx, "Continue it, in that folder?") {
			return "", continueElsewhere{nearby}
		}
	}
	*notes = slices.Concat(*notes, []string{"There is no earlier session here, so this is a new one."}, adopt.Hints(a.host, a.Dir, true))
	return "", ctx.Err()
}
