package foreign

import (
	"regexp"
	"sync"
)

// secretPattern finds a secret in a command. What precedes the secret is in one of its groups.
var secretPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		name  = `(?:api[_-]?key|_key|token|secret|passw(?:or)?d|_pat)`
		value = `[^\s"'$*:\\/][^\s"'*:\\]{5,}`
	)
	return regexp.MustCompile(`(?i)(` + name + `["']?(?:=|: )["']?|--[\w-]*` + name + ` ["']?|\b(?:bearer|basic) | (?:-u|--user) ["']?[^\s:]+:)` + value +
		`|(://[^\s/:@]+:)[^\s/@]+@` +
		`|\b(?-i:sk-|sk_live_|sk_test_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|eyJ)[\w.-]{16,}`)
})

// Mask hides what looks like a secret in a rule. Claude Code saves an approved command as it was typed, tokens included.
func Mask(text string) string { return secretPattern().ReplaceAllString(text, "$1$2…") }
