package cmd

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"agent/companion/guest"
)

// guestPort is the flag --guest-port. It records whether it was given, since 0 means any free port.
type guestPort struct {
	port  int
	given bool
}

func (p *guestPort) addTo(c *cobra.Command) {
	c.Flags().Var(p, "guest-port", "serve the guest chat on port `N` of 127.0.0.1, or on any for 0")
}

func (p *guestPort) Type() string   { return "int" }
func (p *guestPort) String() string { return "" }

func (p *guestPort) Set(text string) error {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return errors.New("it must be from 0 to 65535")
	}
	p.port, p.given = int(port), true
	return nil
}

// serveGuests starts the guest chat if the flag asks for it. It returns each
// route's link, and what else the user should know.
func (a *app) serveGuests(flag guestPort) (links, notes []string, err error) {
	if !flag.given {
		return nil, nil, nil
	}
	if _, err := a.Config.GuestSettings(); err != nil {
		return nil, nil, usage("%w", err)
	}
	address, err := a.guest.Listen(flag.port)
	if err != nil {
		return nil, nil, err
	}
	if len(a.Config.Routes) == 0 {
		notes = append(notes, "No route is configured, so nobody answers a visitor: add [guest.routes.NAME] to "+a.Config.File+", and start again.")
	}
	for _, name := range a.RouteNames() {
		links = append(links, a.guestOrigin(address)+guest.Path(name))
	}
	notes = append(notes, a.GuestWarnings()...)
	if len(links) > 0 {
		address += ":"
	}
	return links, append(notes, "The guest chat listens on "+address), nil
}

// guestOrigin is where visitors reach the listener at address, and "" if that is not known.
func (a *app) guestOrigin(address string) string {
	if settings, _ := a.Config.GuestSettings(); settings.URL != "" || address == "" {
		return settings.URL
	}
	return "http://" + address
}
