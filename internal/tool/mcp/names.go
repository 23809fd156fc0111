package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const maxNameBytes = 64

// prefixOf returns the prefix of a server's tool names. The config allows no server name that ends in _ or
// holds __, so no prefix starts with another, and a permission rule for one server cannot match a second.
func prefixOf(server string) string { return "mcp__" + server + "__" }

// uniqueNames maps each name to a distinct, sanitized name of at most limit bytes. A valid name stays as it is. A name
// that is too long, or that would collide with another, ends in a hash. The order of names does not matter.
func uniqueNames(names []string, limit int) map[string]string {
	valid, taken := map[string]string{}, map[string]bool{"": true}
	for _, name := range names {
		if name != "" && len(name) <= limit && sanitizeName(name) == name {
			valid[name], taken[name] = name, true
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if valid[name] != "" {
			continue
		}
		stem := sanitizeName(name)
		candidate := stem
		for salt := name; len(candidate) > limit || taken[candidate]; salt += "+" {
			sum := sha256.Sum256([]byte(salt))
			candidate = fmt.Sprintf("%.*s-%x", limit-7, stem, sum[:3])
		}
		valid[name], taken[candidate] = candidate, true
	}
	return valid
}

// sanitizeName replaces each character that some provider refuses in a name.
func sanitizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, name)
}
