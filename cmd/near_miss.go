package cmd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/console"
)

// refuseNearMiss stops words that look like a mistyped command from reaching the model
// as a prompt. A first argument of several words, or one after "--", is always a prompt.
// continuing says that the words go to an earlier session, where "resume" is a plausible prompt.
func refuseNearMiss(root *cobra.Command, args []string, continuing bool) error {
	if len(args) == 0 || root.ArgsLenAtDash() == 0 || strings.ContainsAny(args[0], " \t\n") {
		return nil
	}
	word, rest := strings.ToLower(args[0]), args[1:]
	meant := misspelledCommand(root, word, rest)
	if meant == "" && !continuing {
		meant = cmp.Or(foreignCommand(word, rest), bareSubcommand(root, word, rest))
	}
	if meant == "" {
		return nil
	}
	return usage("there is no command %q: did you mean %s? To send it as a prompt, use `agent -- %s`", args[0], meant, console.Quote(args...))
}

// misspelledCommand finds the command that word is the start of, or one or two typos away from.
// Real words are that close too ("mend", "guess"), so a sentence is let through unless two letters were swapped.
func misspelledCommand(root *cobra.Command, word string, rest []string) string {
	const shortest, long = 3, 7
	if len(word) < shortest || word == "work" { // That word is a prompt, though "worktrees" starts with it.
		return ""
	}
	for _, c := range root.Commands() {
		root.SuggestionsMinimumDistance = 1
		if len(c.Name()) >= long && len(word) >= long-1 {
			root.SuggestionsMinimumDistance = 2
		}
		similar := slices.Contains(root.SuggestionsFor(word), c.Name()) && (len(rest) == 0 || subcommand(c, rest[0]) != nil || len(rest) == 1 && takesWord(c, rest[0]))
		isSwapped := !c.Hidden && swapped(word, c.Name())
		if len(c.Name()) <= shortest { // Too many words are near so short a name: "map", "cmp", "app", "cap".
			hasVerb := len(rest) > 0 && subcommand(c, rest[0]) != nil
			similar, isSwapped = similar && (hasVerb || word == c.Name()), isSwapped && (hasVerb || len(rest) == 0)
		}
		if similar || isSwapped {
			return "`" + c.CommandPath() + "`"
		}
	}
	return ""
}

// takesWord reports whether word could be the one argument of c. That tells "logn openai" from "logic bug".
func takesWord(c *cobra.Command, word string) bool {
	return c.Name() == "send" || slices.Contains(config.Vendors, word)
}

// swapped reports whether word is name with two neighbouring letters in the wrong order.
func swapped(word, name string) bool {
	for i := range len(name) - 1 {
		if word == name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:] {
			return true
		}
	}
	return false
}

// isVerb reports whether word is one that programs commonly have as a subcommand.
func isVerb(word string) bool {
	return slices.Contains([]string{"add", "edit", "get", "list", "login", "logout", "ls", "remove", "rm", "serve", "set", "show", "status"}, word)
}

// yieldToPrompt takes the command mcp away if args are a sentence that starts with that word, as "mcp is slow" does.
func yieldToPrompt(root *cobra.Command, args []string) {
	c, rest, _ := root.Find(args)
	if c.Name() != "mcp" {
		return
	}
	words := slices.DeleteFunc(rest, func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) < 2 {
		return
	}
	verb := strings.ToLower(args[min(slices.Index(args, "mcp")+1, len(args)-1)])
	mistyped := slices.ContainsFunc(c.Commands(), func(below *cobra.Command) bool {
		return levenshtein.ComputeDistance(verb, below.Name()) <= 1 || swapped(verb, below.Name()) || strings.HasPrefix(verb, below.Name()+"-")
	})
	if !mistyped && !isVerb(verb) && !strings.HasPrefix(verb, "-") && verb != "mcp" {
		root.RemoveCommand(c)
	}
}

// foreignCommand recognises a command of other programs, and says what does the same job here.
func foreignCommand(word string, rest []string) string {
	if len(rest) > 0 && !isVerb(rest[0]) && !looksLikeID(rest[0]) {
		return ""
	}
	switch word {
	case "config", "settings", "status":
		return "`agent doctor`, which shows the config and where it is"
	case "auth", "logout", "signin":
		return "`agent login`"
	case "resume", "continue":
		return "`agent -c`, or `agent --session ID`"
	case "version":
		return "`agent --version`"
	case "demo":
		return "`agent --demo`"
	case "exec", "run":
		return "`agent send PROMPT`"
	case "ls", "history":
		return "`agent sessions list`"
	case "skills", "plugin", "plugins", "upgrade":
		return "one of those in `agent --help`"
	}
	return ""
}

// bareSubcommand finds a command of `agent sessions` that was typed without that word, or before it.
func bareSubcommand(root *cobra.Command, word string, rest []string) string {
	c := subcommand(subcommand(root, "sessions"), word)
	if c == nil || len(rest) > 0 && !looksLikeID(rest[0]) && (len(rest) > 1 || rest[0] != "sessions") {
		return ""
	}
	return "`" + c.CommandPath() + "`"
}

func subcommand(c *cobra.Command, name string) *cobra.Command {
	for _, below := range c.Commands() {
		if below.Name() == name {
			return below
		}
	}
	return nil
}

// looksLikeID reports whether word has the form of a session ID. It requires a digit,
// which nearly every ID has and no ordinary word does.
func looksLikeID(word string) bool {
	return regexp.MustCompile(`^[a-z2-7]{12}$`).MatchString(word) && strings.ContainsAny(word, "234567")
}
