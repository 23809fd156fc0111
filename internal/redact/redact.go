// Package redact hides secrets in the messages of servers and programs, which may repeat what they were given.
package redact

import (
	"slices"
	"strings"
)

// Replacer replaces each secret of at least shortest bytes with mark. Longer secrets go first, in case one
// contains another. It reorders secrets.
func Replacer(secrets []string, shortest int, mark string) *strings.Replacer {
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, mark)
		}
	}
	return strings.NewReplacer(pairs...)
}
