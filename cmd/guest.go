package cmd

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"agent/companion/guest"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// guestOptions holds the flags of the commands under `agent guest`. Each command binds those that it has.
type guestOptions struct {
	*invocation
	json                         bool
	label, session               string
	codeLifetime, inviteLifetime string
}

func newGuest(inv *invocation) *cobra.Command {
	o := &guestOptions{invocation: inv}
	newCode := o.routeCommand("new ROUTE", "Make an entry code, and print the link that has it", o.newCode)
	newCode.Flags().StringVar(&o.label, "label", "", "a note of whom it is for")
	newCode.Flags().StringVar(&o.codeLifetime, "expires", "", "admit nobody after a time `D`, such as 30m, 12h or 7d")
	listCodes := o.routeCommand("list ROUTE", "Say whether the gate is on, and list its codes", o.listCodes)
	invite := o.routeCommand("invite ROUTE", "Print a link that lets one browser into a conversation", o.invite)
	invite.Flags().StringVar(&o.session, "session", "", "join the conversation of the visitor's session `ID`, and not a new one")
	invite.Flags().StringVar(&o.inviteLifetime, "expires", "24h", "work for a time `D`, such as 30m, 12h or 7d")
	for _, c := range []*cobra.Command{newCode, listCodes, invite} {
		c.Flags().BoolVar(&o.json, "json", false, "print a JSON object")
	}

	c := group("guest", "Gate the guest chat's routes, and make links to them",
		o.routeCommand("gate ROUTE on|off", "Admit new visitors only with an entry code, or admit anyone", o.setGate),
		group("code", "Make, list and revoke a route's entry codes", newCode, listCodes,
			o.routeCommand("revoke ROUTE ID", "Stop a code from admitting new visitors, given the start of its ID", o.revokeCode)),
		invite,
	)
	c.Long = `Gate the guest chat's routes, and make links to them. These commands work whether
or not the chat is being served, which --guest-port does on agent or agent companion.`
	c.Example = `  agent guest gate support on
  agent guest code new support --label Acme --expires 7d
  agent guest invite support`
	return c
}

// routeCommand returns a command whose first argument is a route of the config.
func (o *guestOptions) routeCommand(use, short string, do action) *cobra.Command {
	return o.command(use, short, func(ctx context.Context, a *app, args []string) error {
		o.warnUntrusted(a.Config)
		if _, err := a.Config.GuestSettings(); err != nil {
			return usage("%w", err)
		}
		if _, err := a.Route(args[0]); err != nil {
			if names := a.RouteNames(); len(names) > 0 {
				return fmt.Errorf("%w; the routes are %s", err, strings.Join(names, ", "))
			}
			return fmt.Errorf("%w: add [guest.routes.NAME] to %s", err, a.Config.File)
		}
		return do(ctx, a, args)
	})
}

func (o *guestOptions) setGate(ctx context.Context, a *app, args []string) error {
	route, on := args[0], args[1] == "on"
	if !on && args[1] != "off" {
		return usage("a gate is on or off, not %q", args[1])
	}
	if err := a.guest.SetGate(ctx, route, on); err != nil {
		return err
	}
	if on {
		o.Note("A new visitor to %s now needs a link from `agent guest code new %[1]s`. Those who are in stay in.", route)
	} else {
		o.Note("Anyone who has the link to %s can now enter.", route)
	}
	return nil
}

func (o *guestOptions) newCode(ctx context.Context, a *app, args []string) error {
	route := args[0]
	expires, err := expiry(o.codeLifetime)
	if err != nil {
		return err
	}
	gate, err := a.guest.Gate(ctx, route)
	if err != nil {
		return err
	}
	minted, err := a.guest.NewCode(ctx, route, o.label, expires)
	if err != nil {
		return err
	}
	listener, _ := a.Store.GuestListener()
	if !wire.Listening(listener.Socket) { // The process that served the chat was killed.
		listener.Address = ""
	}
	link := o.guestLink(a, listener.Address, minted.Path(route))
	if !gate.Enabled {
		o.Note("The gate is off, so nobody needs a code yet: `agent guest gate %s on`.", route)
	}
	if o.json {
		return o.printJSON(struct {
			guest.Minted
			URL string `json:"url"`
		}{minted, link})
	}
	o.Note("Code %s, which expires %s. Its link is shown only now:", shortID(minted.ID), formatTime(minted.Expires))
	_, err = fmt.Fprintln(o.Out, link)
	return err
}

func (o *guestOptions) listCodes(ctx context.Context, a *app, args []string) error {
	gate, err := a.guest.Gate(ctx, args[0])
	switch {
	case err != nil:
		return err
	case o.json:
		return o.printJSON(gate)
	}
	o.Note("The gate is %s. Codes: %d.", map[bool]string{true: "on", false: "off"}[gate.Enabled], len(gate.Codes))
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	for i, code := range gate.Codes {
		if i == 0 {
			fmt.Fprintln(table, "ID\tCREATED\tEXPIRES\tLABEL")
		}
		var label string
		if code.Label != nil {
			label = transcript.Line(*code.Label)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", shortID(code.ID), formatTime(&code.Created), formatTime(code.Expires), label)
	}
	return table.Flush()
}

func (o *guestOptions) revokeCode(ctx context.Context, a *app, args []string) error {
	route, start := args[0], args[1]
	gate, err := a.guest.Gate(ctx, route)
	if err != nil {
		return err
	}
	var ids []string
	for _, code := range gate.Codes {
		if start != "" && strings.HasPrefix(code.ID, start) {
			ids = append(ids, code.ID)
		}
	}
	if len(ids) != 1 {
		return usage("%d codes have an ID that starts with %.80q: see `agent guest code list %s`", len(ids), start, route)
	}
	if err := a.guest.RevokeCode(ctx, route, ids[0]); err != nil {
		return err
	}
	o.Note("Revoked. Those who have entered with it stay in.")
	return nil
}

func (o *guestOptions) invite(ctx context.Context, a *app, args []string) error {
	expires, err := expiry(o.inviteLifetime)
	if err != nil {
		return err
	}
	invitation, err := a.guest.Invite(ctx, args[0], o.session, expires)
	if err != nil {
		return err
	}
	link := o.guestLink(a, invitation.Address, invitation.Path)
	if o.json {
		return o.printJSON(map[string]any{"url": link, "code": invitation.Code, "recipient": invitation.Recipient, "expires_at": invitation.Expires})
	}
	o.Note("Your agent reaches this visitor on the channel web as %s.", invitation.Recipient)
	o.Note("The link joins one browser to the conversation, until %s, and so does typing %s in the chat:", formatTime(&invitation.Expires), invitation.Code)
	_, err = fmt.Fprintln(o.Out, link)
	return err
}

// guestLink puts the chat's origin before path. If the origin is unknown, it tells the user and returns the path alone.
func (o *guestOptions) guestLink(a *app, address, path string) string {
	origin := a.guestOrigin(address)
	if origin == "" {
		o.Note("Nothing serves the guest chat now and [guest] has no url, so put the chat's address before this link.")
	} else if address == "" {
		o.Note("Nothing serves the guest chat now: start `agent` or `agent companion` with --guest-port.")
	}
	return origin + path
}

func (o *guestOptions) printJSON(value any) error {
	encoder := json.NewEncoder(o.Out)
	encoder.SetEscapeHTML(false) // An & in a link must stay an &.
	return encoder.Encode(value)
}

// expiry returns the end of a lifetime that starts now, or the zero time for "".
func expiry(lifetime string) (time.Time, error) {
	if lifetime == "" {
		return time.Time{}, nil
	}
	age, ok := parseAge(lifetime)
	if !ok || age == 0 {
		return time.Time{}, usage("--expires takes a time such as 30m, 12h or 7d, not %q", lifetime)
	}
	return time.Now().Add(age), nil
}

func formatTime(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return t.Local().Format("2006-01-02 15:04")
}

func shortID(id string) string { return id[:min(len(id), 12)] }
