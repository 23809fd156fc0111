package catalogue

import (
	"slices"
	"strings"

	"agent/internal/config"
)

// Sibling returns the PROVIDER/MODEL that wanted, an alias such as "haiku" or the ID of one of Claude's models, means
// at the provider of the model current. It returns "", for staying with current, unless that is one of Claude's
// too. So the choice never changes who gets the conversation.
func Sibling(c *config.Config, current, wanted string) string {
	endpoint, err := Resolve(c, current)
	providerName, id, _ := strings.Cut(endpoint.Name, "/")
	if err != nil || parseName(id).brand != "claude" {
		return ""
	}
	family := parseName(wanted).family
	if !strings.HasPrefix(family, "claude-") {
		family = "claude-" + family
	}
	if family == "claude-"+wanted && parseName(id).family == family {
		return ""
	}
	provider, _ := c.Provider(providerName) // Resolve has found it.
	var latest Model
	for _, m := range Open(c.DataDir).Models(provider) {
		switch name := parseName(m.ID); {
		case plainName(m.ID) == plainName(wanted):
			return m.Ref()
		case name.family == family && slices.Compare(name.version, parseName(latest.ID).version) > 0:
			latest = m
		}
	}
	if latest.ID == "" {
		return ""
	}
	return latest.Ref()
}
