package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"agent/internal/config"
)

const (
	maxNameBytes   = 64
	maxServerBytes = 32
)

// serverPrefixes gives each server its "mcp__SERVER__". No prefix starts with
// another, so neither a name nor a rule for one server can reach a second.
func serverPrefixes(servers []config.MCPServer) map[string]string {
	var names []string
	for _, c := range servers {
		names = append(names, c.Name)
	}
	prefixes := fit(names, maxServerBytes, func(name string) string {
		return strings.Join(strings.FieldsFunc(plain(name), func(r rune) bool { return r == '_' }), "_")
	})
	for name, fitted := range prefixes {
		prefixes[name] = "mcp__" + fitted + "__"
	}
	return prefixes
}

// fit maps names to distinct ones of at most limit bytes that clean leaves
// alone. A name that fits stays; one that is too long, or that would be taken
// for another, ends in a hash. The order of names makes no difference.
func fit(names []string, limit int, clean func(string) string) map[string]string {
	fitted, taken := map[string]string{}, map[string]bool{"": true}
	for _, name := range names {
		if name != "" && len(name) <= limit && clean(name) == name {
			fitted[name], taken[name] = name, true
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if fitted[name] != "" {
			continue
		}
		stem := clean(name)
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
