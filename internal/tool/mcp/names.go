package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const maxNameBytes = 64

// prefixOf starts the names of a server's tools. The config lets no name end in _
// or hold __, so no prefix starts with another, and a rule cannot reach a second server.
func prefixOf(server string) string { return "mcp__" + server + "__" }

// fit maps names to distinct ones of at most limit bytes that plain leaves
// alone. A name that fits stays; one that is too long, or that would be taken
// for another, ends in a hash. The order of names makes no difference.
func fit(names []string, limit int) map[string]string {
	fitted, taken := map[string]string{}, map[string]bool{"": true}
	for _, name := range names {
		if name != "" && len(name) <= limit && plain(name) == name {
			fitted[name], taken[name] = name, true
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if fitted[name] != "" {
			continue
		}
		stem := plain(name)
		candidate := stem
		for salt := name; len(candidate) > limit || taken[candidate]; salt += "+" {
			sum := sha256.Sum256([]byte(salt))
			candidate = fmt.Sprintf("%.*s-%x", limit-7, stem, sum[:3])
		}
		fitted[name], taken[candidate] = candidate, true
	}
	return fitted
}

// plain replaces each character that some provider refuses in a name.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, name)
}
