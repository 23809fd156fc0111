package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/host"
	"agent/internal/model/demo"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/tui"
)

type tuiOptions struct {
	*globals
	prompt, session  string
	latest, demo     bool
	companion        bool
	browserApprovals bool
	guests           guestPort
}

func newTUI(g *globals) *cobra.Command {
	o := &tuiOptions{globals: g}
	c := &cobra.Command{
		Use:   "agent [PROMPT]",
		Short: "A coding agent for the terminal that can show its work",
		Example: `  agent --demo                  try it, with no key and no network
  agent -m ollama/qwen3-coder   start a session in this folder
  agent -c                      continue the latest one`,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 1,
		RunE: func(c *cobra.Command, args []string) error {
			// A shorter word is one letter from "send" too often.
			if len(args) > 0 && len(args[0]) > len("send") {
				if meant := c.SuggestionsFor(args[0]); len(meant) > 0 {
					return usage(fmt.Errorf("there is no command %q: use `agent %s`, or put a prompt in quotes", args[0], meant[0]))
				}
			}
			o.prompt = strings.Join(args, " ")
			return o.run(c.Context())
		},
	}
	flags := c.Flags()
	flags.BoolVarP(&o.latest, "continue", "c", false, "continue the workspace's latest session")
	flags.StringVar(&o.session, "session", "", "continue the session `ID`")
	flags.BoolVar(&o.companion, "companion", false, "open the companion's port at once, and show its link")
	flags.BoolVar(&o.browserApprovals, "browser-approvals", false, "let the companion answer approvals too")
	flags.BoolVar(&o.demo, "demo", false, "run a scripted model in a temporary workspace")
	o.guests.addTo(c)
	return c
}

func (o *tuiOptions) run(ctx context.Context) error {
	if err := exclusive(map[string]bool{"--continue": o.latest, "--session": o.session != "", "--demo": o.demo}); err != nil {
		return err
	}
	if err := o.offerTrust(ctx); err != nil {
		return err
	}
	return o.start(ctx)
}

func (o *tuiOptions) start(ctx context.Context) error {
	err := o.with(setup{kind: host.Terminal, attended: true, browserApprovals: o.browserApprovals, demo: o.demo},
		func(a *app) error { return o.show(ctx, a) })
	if !o.needsFirstRun(err) {
		return cmp.Or(err, ctx.Err()) // a signal must not hide that the draft could not be saved
	}
	if err := o.firstRun(ctx); err != nil {
		return err
	}
	return o.start(ctx)
}

func (o *tuiOptions) show(ctx context.Context, a *app) error {
	if _, err := a.agent(); err != nil {
		return err
	}
	if !isTerminal(o.stdout) || !isTerminal(o.stdin) {
		return usage(errors.New("this needs a terminal: from a script or a pipe, use `agent send`"))
	}
	options := a.tuiOptions()
	options.Prompt, options.Notes = o.prompt, append(options.Notes, untrusted(a.config)...)
	if o.demo {
		a.purgeOldDemos(ctx)
		options.Prompt = cmp.Or(o.prompt, demo.Prompt)
	}
	session, err := o.open(ctx, a, &options.Notes)
	if err != nil {
		return err
	}
	options.Session = session
	if o.companion || a.config.Companion.Start {
		links, err := a.companion.Links(wire.Invite{Session: session.ID()})
		switch {
		case err == nil:
			options.Notes = append(options.Notes, "The companion is at:", links.URL)
		case o.companion:
			return err
		default: // a second terminal with a configured port is still of use
			options.Notes = append(options.Notes, err.Error())
		}
	}
	chats, notes, err := a.serveGuests(o.guests)
	if err != nil {
		return err
	}
	options.Notes = slices.Concat(options.Notes, notes, chats)
	a.programs.Listen(a.host, nil)
	options.Switched = func(shown *host.Session) { session = shown }
	if err := tui.Run(ctx, options); err != nil || o.demo {
		return err
	}
	for _, unseen := range a.host.Unseen() {
		o.note("Interrupted “%s”: agent --session %s", transcript.Line(unseen.Title), unseen.ID)
	}
	if !session.Info().Provisional {
		o.note("To continue: agent --session %s", session.ID())
	}
	return nil
}

// open claims the session that the flags name, or a new one.
func (o *tuiOptions) open(ctx context.Context, a *app, notes *[]string) (*host.Session, error) {
	id := o.session
	if o.latest {
		info, found, err := a.host.Latest()
		if err != nil {
			return nil, err
		}
		if id = info.ID; !found {
			*notes = append(*notes, "There is no earlier session here, so this is a new one.")
		}
	}
	if id == "" {
		return a.host.Create(ctx)
	}
	session, err := o.claim(ctx, a, id)
	owned, isOwned := errors.AsType[*host.OwnedError](err)
	if !isOwned {
		return session, err
	}
	o.note("The %v.", owned)
	if !o.agrees(ctx, "Fork it, and continue in a copy?") {
		return nil, usage(owned)
	}
	*notes = append(*notes, "This is a fork of session "+id+".")
	return a.host.Fork(ctx, id)
}

// claim takes a session, after waiting for any `agent send` that has it.
func (g *globals) claim(ctx context.Context, a *app, id string) (*host.Session, error) {
	return a.host.ClaimNext(ctx, id, func(owned *host.OwnedError) { g.note("agent: %v; waiting for it", owned) })
}
