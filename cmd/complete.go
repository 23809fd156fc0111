package cmd

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/host"
	"agent/internal/model/catalogue"
	"agent/internal/transcript"
)

// addCompletions has the shell offer the values of flags, and the IDs of sessions.
func (g *globals) addCompletions(c *cobra.Command) {
	for name, complete := range map[string]cobra.CompletionFunc{
		"model":     g.offering(offerModels),
		"profile":   g.offering(offerProfiles),
		"session":   g.offering(offerSessions(false)),
		"effort":    cobra.FixedCompletions(config.Efforts, cobra.ShellCompDirectiveNoFileComp),
		"format":    cobra.FixedCompletions([]string{"html", "md"}, cobra.ShellCompDirectiveNoFileComp),
		"workspace": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	} {
		_ = c.RegisterFlagCompletionFunc(name, complete) // it fails where there is no such flag, or the root has it
	}
	if words := strings.Fields(c.Use); len(words) > 1 && words[1] == "ID" {
		c.ValidArgsFunction = func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return g.offering(offerSessions(c.Name() == "restore"))(c, args, typed)
		}
	}
	for _, below := range c.Commands() {
		g.addCompletions(below)
	}
}

// offers gives offer each value that the user could type, with a word about it.
type offers func(a *app, offer func(value, about string))

// offering leaves out a value that a shell could take for more than text.
func (g *globals) offering(list offers) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (found []string, _ cobra.ShellCompDirective) {
		plain := regexp.MustCompile(`^[\w./:@+-]+$`)
		// A mistake in the config is for the command itself to report.
		_ = g.withApp(setup{kind: host.Headless}, func(a *app) error {
			list(a, func(value, about string) {
				if plain.MatchString(value) {
					found = append(found, cobra.CompletionWithDesc(value, transcript.Line(about)))
				}
			})
			return nil
		})
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func offerModels(a *app, offer func(value, about string)) {
	for _, m := range catalogue.Usable(a.Config) {
		offer(m.Ref(), m.Name)
	}
}

func offerProfiles(a *app, offer func(value, about string)) {
	for _, p := range a.Profiles {
		offer(p.Name, p.Description)
	}
}

func offerSessions(trash bool) offers {
	return func(a *app, offer func(value, about string)) {
		listed, _ := a.host.Listings(trash)
		for _, s := range listed {
			offer(s.ID, label(s))
		}
	}
}
