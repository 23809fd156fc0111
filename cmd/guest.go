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

// defaultInvite is how long an invite waits for its visitor.
const defaultInvite = "24h"

func newGuest(g *globals) *cobra.Command {
	c := group("guest", "Gate the guest chat's routes, and make links to them",
		g.routeCommand("gate ROUTE on|off", "Admit new visitors only with an entry code, or admit anyone", g.setGate),
		group("code", "Make, list and revoke a route's entry codes",
			newCode(g), newCodeList(g),
			g.routeCommand("revoke ROUTE ID", "Stop a code from admitting new visitors, given the start of its ID", g.revokeCode)),
		newInvite(g),
	)
	c.Long = `Gate the guest chat's routes, and make links to them. These commands work whether
or not the chat is being served, which --guest-port does on agent or agent companion.`
	c.Example = `  agent guest gate support on
  agent guest code new support --label Acme --expires 7d
  agent guest invite support`
	return c
}

// routeCommand is a command whose first argument is a route of the config.
func (g *globals) routeCommand(use, short string, do action) *cobra.Command {
	return g.command(use, short, func(ctx context.Context, a *app, args []string) error {
		g.warnUntrusted(a.Config)
		if _, err := a.Config.GuestSettings(); err != nil {
			return usage(err)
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

func (g *globals) setGate(ctx context.Context, a *app, args []string) error {
	route, on := args[0], args[1] == "on"
	if !on && args[1] != "off" {
		return usage(fmt.Errorf("a gate is on or off, not %q", args[1]))
	}
	if err := a.guest.SetGate(ctx, route, on); err != nil {
		return err
	}
	if on {
		g.note("A new visitor to %s now needs a link from `agent guest code new %[1]s`. Those who are in stay in.", route)
	} else {
		g.note("Anyone who has the link to %s can now enter.", route)
	}
	return nil
}

func newCode(g *globals) *cobra.Command {
	var label, lifetime string
	var asJSON bool
	c := g.routeCommand("new ROUTE", "Make an entry code, and print the link that has it", func(ctx context.Context, a *app, args []string) error {
		route := args[0]
		expires, err := expiry(lifetime)
		if err != nil {
			return err
		}
		gate, err := a.guest.Gate(ctx, route)
		if err != nil {
			return err
		}
		minted, err := a.guest.NewCode(ctx, route, label, expires)
		if err != nil {
			return err
		}
		listener, _ := a.Store.GuestListener()
		if !wire.Listening(listener.Socket) { // it was killed
			listener.Address = ""
		}
		link := g.guestLink(a, listener.Address, minted.Path(route))
		if !gate.Enabled {
			g.note("The gate is off, so nobody needs a code yet: `agent guest gate %s on`.", route)
		}
		if asJSON {
			return g.printJSON(struct {
				guest.Minted
				URL string `json:"url"`
			}{minted, link})
		}
		g.note("Code %s, which expires %s. Its link is shown only now:", shortID(minted.ID), when(minted.Expires))
		_, err = fmt.Fprintln(g.stdout, link)
		return err
	})
	c.Flags().StringVar(&label, "label", "", "a note of whom it is for")
	c.Flags().StringVar(&lifetime, "expires", "", "admit nobody after a time `D`, such as 30m, 12h or 7d")
	c.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return c
}

func newCodeList(g *globals) *cobra.Command {
	var asJSON bool
	c := g.routeCommand("list ROUTE", "Say whether the gate is on, and list its codes", func(ctx context.Context, a *app, args []string) error {
		gate, err := a.guest.Gate(ctx, args[0])
		switch {
		case err != nil:
			return err
		case asJSON:
			return g.printJSON(gate)
		}
		g.note("The gate is %s. Codes: %d.", map[bool]string{true: "on", false: "off"}[gate.Enabled], len(gate.Codes))
		table := tabwriter.NewWriter(g.stdout, 0, 0, 2, ' ', 0)
		for i, code := range gate.Codes {
			if i == 0 {
				fmt.Fprintln(table, "ID\tCREATED\tEXPIRES\tLABEL")
			}
			var label string
			if code.Label != nil {
				label = transcript.Line(*code.Label)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", shortID(code.ID), when(&code.Created), when(code.Expires), label)
		}
		return table.Flush()
	})
	c.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return c
}

func (g *globals) revokeCode(ctx context.Context, a *app, args []string) error {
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
		return usage(fmt.Errorf("%d codes have an ID that starts with %.80q: see `agent guest code list %s`", len(ids), start, route))
	}
	if err := a.guest.RevokeCode(ctx, route, ids[0]); err != nil {
		return err
	}
	g.note("Revoked. Those who have entered with it stay in.")
	return nil
}

func newInvite(g *globals) *cobra.Command {
	var session, lifetime string
	var asJSON bool
	c := g.routeCommand("invite ROUTE", "Print a link that lets one browser into a conversation", func(ctx context.Context, a *app, args []string) error {
		expires, err := expiry(lifetime)
		if err != nil {
			return err
		}
		invitation, err := a.guest.Invite(ctx, args[0], session, expires)
		if err != nil {
			return err
		}
		link := g.guestLink(a, invitation.Address, invitation.Path)
		if asJSON {
			return g.printJSON(map[string]any{"url": link, "code": invitation.Code, "recipient": invitation.Recipient, "expires_at": invitation.Expires})
		}
		g.note("Your agent reaches this visitor on the channel web as %s.", invitation.Recipient)
		g.note("The link joins one browser to the conversation, until %s, and so does typing %s in the chat:", when(&invitation.Expires), invitation.Code)
		_, err = fmt.Fprintln(g.stdout, link)
		return err
	})
	c.Flags().StringVar(&session, "session", "", "join the conversation of the visitor's session `ID`, and not a new one")
	c.Flags().StringVar(&lifetime, "expires", defaultInvite, "work for a time `D`, such as 30m, 12h or 7d")
	c.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return c
}

// guestLink is the path alone, and says so, when there is no origin to put before it.
func (g *globals) guestLink(a *app, address, path string) string {
	origin := a.guestOrigin(address)
	if origin == "" {
		g.note("Nothing serves the guest chat now and [guest] has no url, so put the chat's address before this link.")
	} else if address == "" {
		g.note("Nothing serves the guest chat now: start `agent` or `agent companion` with --guest-port.")
	}
	return origin + path
}

func (g *globals) printJSON(value any) error {
	encoder := json.NewEncoder(g.stdout)
	encoder.SetEscapeHTML(false) // a link's & stays one
	return encoder.Encode(value)
}

// expiry is the end of a lifetime that starts now, and zero for "".
func expiry(lifetime string) (time.Time, error) {
	if lifetime == "" {
		return time.Time{}, nil
	}
	age, err := parseAge(lifetime)
	if err != nil || age == 0 {
		return time.Time{}, usage(fmt.Errorf("--expires takes a time such as 30m, 12h or 7d, not %q", lifetime))
	}
	return time.Now().Add(age), nil
}

func when(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return t.Local().Format("2006-01-02 15:04")
}

func shortID(id string) string { return id[:min(len(id), 12)] }
