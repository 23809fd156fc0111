package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agent/companion/guest"
	"agent/internal/config"
	"agent/internal/model/catalogue"
)

// guestPort is the flag --guest-port, for which 0 is a value like any other.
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
	if _, err := a.config.GuestSettings(); err != nil {
		return nil, nil, usage(err)
	}
	address, err := a.guest.Listen(flag.port)
	if err != nil {
		return nil, nil, err
	}
	if len(a.config.Guest.Routes) == 0 {
		notes = append(notes, "No route is configured, so nobody answers a visitor: add [guest.routes.NAME] to "+a.config.File+", and start again.")
	}
	for _, name := range a.routeNames() {
		links = append(links, a.guestOrigin(address)+guest.Path(name))
	}
	notes = append(notes, a.guestWarnings()...)
	return links, append(notes, "The guest chat listens on "+address+ifSet(strings.Join(links, ""), ":")), nil
}

func (a *app) routeNames() []string { return slices.Sorted(maps.Keys(a.config.Guest.Routes)) }

// guestOrigin is where visitors reach the listener at address, and "" if that is not known.
func (a *app) guestOrigin(address string) string {
	if settings, _ := a.config.GuestSettings(); settings.URL != "" {
		return settings.URL
	}
	return ifSet(address, "http://"+address)
}

// guestWarnings says what would keep a visitor from an answer, or give them too much.
func (a *app) guestWarnings() (warnings []string) {
	settings, err := a.config.GuestSettings()
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	if settings.CookieSecure && strings.HasPrefix(settings.URL, "http:") {
		warnings = append(warnings, "Browsers keep no secure cookie from "+settings.URL+": use https, or set session_cookie_secure = false.")
	}
	for _, name := range a.routeNames() {
		warnings = append(warnings, a.targetWarnings("The route "+name, a.config.Guest.Routes[name])...)
	}
	return warnings
}

func (a *app) targetWarnings(subject string, target config.Target) (warnings []string) {
	if target.Command != nil {
		if !a.canRun(target.Command[0]) {
			return []string{fmt.Sprintf("%s cannot answer: %s is missing, or is not executable", subject, target.Command[0])}
		}
		return nil
	}
	profile, _ := a.profiles.Find(target.Profile) // the config has checked it
	if _, err := catalogue.Resolve(a.config, cmp.Or(profile.Model, a.flags.Model)); err != nil && !a.demo {
		warnings = append(warnings, fmt.Sprintf("%s cannot answer: %v", subject, err))
	}
	reach := slices.DeleteFunc([]string{"read", "grep", "glob", "write", "edit", "shell"}, func(tool string) bool { return !profile.Offers(tool) })
	if len(reach) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s has the profile %s, so a visitor can direct %s, unasked wherever your rules allow.",
			subject, profile.Name, strings.Join(reach, ", ")))
	}
	return warnings
}
