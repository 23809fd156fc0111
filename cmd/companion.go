package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"agent/companion"
	"agent/internal/httpapi"
	"agent/internal/model/catalogue"
	"agent/internal/session"
	"agent/internal/workspace"
)

type companionOptions struct {
	*invocation
	httpapi.Invite
	noOpen bool
	demo   bool
	guests guestPort

	permissions workspace.Permissions
}

func newCompanion(inv *invocation) *cobra.Command {
	o := &companionOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "companion",
		Short: "Open the workspace's sessions and their media in a browser",
		Long: `Print the companion's link and open it in a browser. With a TUI running in the
workspace, that process serves the page; otherwise this one does, until stopped.
With --guest-port it is always this one, which serves the guest chat too. So it
is with --mode, --allow, --deny or --add-dir, which hold for the sessions it runs.`,
		Example: `  agent companion
  agent companion --no-open --port 7070   then: ssh -L 7070:127.0.0.1:7070 HOST
  agent companion --no-open --guest-port 8080`,
		Args: arguments(0),
		RunE: func(c *cobra.Command, _ []string) error {
			if o.Port < 0 || o.Port > 65535 {
				return usage("--port must be from 0 to 65535")
			}
			options := workspace.Options{Demo: o.demo, Permissions: o.permissions}
			return o.withApp(setup{kind: session.Companion, attended: true, runs: true, browserApprovals: true, Options: options},
				func(a *app) error { return o.run(c.Context(), a) })
		},
	}
	c.Flags().IntVar(&o.Port, "port", 0, "listen on port `N` of 127.0.0.1")
	c.Flags().BoolVar(&o.noOpen, "no-open", false, "only print the link")
	c.Flags().StringVar(&o.Session, "session", "", "open the session `ID`")
	c.Flags().BoolVar(&o.demo, "demo", false, "show the last demo instead of the workspace's sessions")
	addPermissionFlags(c, &o.permissions)
	o.guests.addTo(c)
	return c
}

func (o *companionOptions) run(ctx context.Context, a *app) error {
	o.warnUntrusted(a.Config)
	chats, notes, err := a.serveGuests(o.guests)
	if err != nil {
		return err
	}
	links, servedHere, err := o.invite(ctx, a)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(o.Out, links.URL); err != nil {
		return err
	}
	o.Notes(notes)
	for _, chat := range chats {
		fmt.Fprintln(o.Out, chat)
	}
	if !o.noOpen && !companion.OpenBrowser(links.Launch, a.Environ) {
		o.Notes(companion.Tunnel(links.URL, a.Environ))
	}
	if servedHere {
		o.Note("Serving until you press Ctrl+C.")
		a.Programs.Listen(a.host, func(problem error) { o.Note("%v", problem) })
		<-ctx.Done()
	}
	return nil
}

// pageModels returns the companion's Options.Models, which lists what /model does.
func pageModels(w *workspace.Workspace) func() []companion.Model {
	if w.Demo {
		return nil
	}
	return func() (models []companion.Model) {
		for _, m := range tuiModels(catalogue.Usable(w.Config)) {
			models = append(models, companion.Model(m))
		}
		return models
	}
}

// invite asks the TUI that owns the session, or else the latest TUI, to serve the page.
// This process serves the page if there is no TUI. It also does with --guest-port,
// because only its own page can answer the approvals of the visitors' sessions,
// and with a mode, a rule or an added folder, which another process would not honour.
func (o *companionOptions) invite(ctx context.Context, a *app) (links httpapi.Links, servedHere bool, err error) {
	if o.Session != "" {
		if err := session.Do(ctx, a.host.Session(o.Session), session.CheckVisible{}); err != nil {
			return links, false, err
		}
	}
	if !o.guests.given && !o.permissions.Given() {
		if links, served, err := a.host.Invite(ctx, o.Invite); served || err != nil {
			return links, false, err
		}
	}
	links, err = a.companion.Links(o.Invite)
	return links, true, err
}
