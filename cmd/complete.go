package cmd

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/export"
	"agent/internal/model/catalogue"
	"agent/internal/plaintext"
	"agent/internal/session"
	"agent/internal/transcript"
)

// addCompletions makes the shell offer the values of flags, and the IDs of sessions.
func (inv *invocation) addCompletions(c *cobra.Command) {
	for name, complete := range map[string]cobra.CompletionFunc{
		"model":     inv.completeWith(offerModels),
		"profile":   inv.completeWith(offerProfiles),
		"session":   inv.completeWith(offerSessions(false)),
		"effort":    cobra.FixedCompletions(config.Efforts, cobra.ShellCompDirectiveNoFileComp),
		"mode":      cobra.FixedCompletions(config.Modes, cobra.ShellCompDirectiveNoFileComp),
		"add-dir":   cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"format":    cobra.FixedCompletions([]string{export.HTML, export.Markdown}, cobra.ShellCompDirectiveNoFileComp),
		"workspace": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	} {
		_ = c.RegisterFlagCompletionFunc(name, complete) // This fails if c has no such flag, or inherits it from the root.
	}
	if words := strings.Fields(c.Use); len(words) > 1 && words[1] == "ID" {
		c.ValidArgsFunction = func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return inv.completeWith(offerSessions(c.Name() == "restore"))(c, args, typed)
		}
	}
	for _, below := range c.Commands() {
		inv.addCompletions(below)
	}
}

// lister calls offer with each value that the user could type, and a short description of it.
type lister func(a *app, offer func(value, about string))

// completeWith completes from a lister. It leaves out values that hold characters special to a shell.
func (inv *invocation) completeWith(list lister) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (found []string, _ cobra.ShellCompDirective) {
		plain := regexp.MustCompile(`^[\w./:@+-]+$`)
		// A mistake in the config is for the command itself to report.
		_ = inv.withApp(setup{kind: session.Headless}, func(a *app) error {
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

func offerSessions(trash bool) lister {
	return func(a *app, offer func(value, about string)) {
		infos, _ := a.host.Sessions()
		for _, info := range whereTrashed(infos, trash) {
			offer(info.ID, plaintext.Label(info))
		}
	}
}
