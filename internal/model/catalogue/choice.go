package catalogue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"charm.land/catwalk/pkg/catwalk"

	"agent/internal/config"
)

// Model is a model to choose from.
type Model struct {
	Provider, ID string
	// Name is for people, and empty for a model that only the config knows.
	Name string
	// ContextWindow is 0 when only the server can say.
	ContextWindow int
	// Price is nil when unknown.
	Price *config.Price
}

// Ref is the model's PROVIDER/MODEL.
func (m Model) Ref() string { return m.Provider + "/" + m.ID }

// Default is the ID of a vendor's model for those who choose none. It is empty
// for any other provider.
func (c *Catalogue) Default(provider string) string {
	if !slices.Contains(config.Vendors, provider) {
		return ""
	}
	return defaultOf(c.provider(provider), c.offered(provider))
}

// defaultOf takes Catwalk's default, unless that is not on offer. For Gemini it takes
// the latest Flash, because a new key is on the free tier, which has no quota for more.
func defaultOf(p catwalk.Provider, offered []catwalk.Model) string {
	if p.ID == catwalk.InferenceProviderGemini {
		var id string
		var latest []int
		for _, m := range offered {
			if l := lineageOf(m.ID); l.family == "gemini-flash" && slices.Compare(l.version, latest) > 0 {
				id, latest = m.ID, l.version
			}
		}
		if id != "" {
			return id
		}
	}
	if len(offered) == 0 || slices.ContainsFunc(offered, func(m catwalk.Model) bool { return m.ID == p.DefaultLargeModelID }) {
		return p.DefaultLargeModelID
	}
	return offered[0].ID
}

// offered lists the models of a Catwalk provider that are not retired.
func (c *Catalogue) offered(id string) []catwalk.Model {
	listed, now := c.provider(id).Models, time.Now()
	added := slices.DeleteFunc(additions(id), func(added catwalk.Model) bool {
		return slices.ContainsFunc(listed, func(m catwalk.Model) bool { return m.ID == added.ID })
	})
	return slices.DeleteFunc(slices.Concat(listed, added), func(m catwalk.Model) bool { return isRetired(m.ID, now) })
}

// Models lists the models that p offers, the default first. It is empty for a server of
// the user's own, and for Azure, where the user names each deployment.
func (c *Catalogue) Models(p config.Provider) []Model {
	var offered []catwalk.Model
	var first string
	switch {
	case p.Cloud == config.Bedrock && strings.HasPrefix(p.Region, "eu-"):
		offered = c.offered("bedrock-europe")
	case p.Cloud == config.Bedrock:
		offered = c.offered("bedrock")
	case p.Cloud == config.Vertex:
		offered = slices.Concat(c.offered("gemini"), c.offered("anthropic"))
		for i, m := range offered {
			// Vertex puts an @ before the date in a name.
			if plain := plainName(m.ID); plain != m.ID && strings.HasPrefix(m.ID, plain+"-20") {
				offered[i].ID = plain + "@" + m.ID[len(plain)+1:]
			}
		}
	case slices.Contains(config.Vendors, p.Name):
		offered = c.offered(p.Name)
		first = defaultOf(c.provider(p.Name), offered)
	}
	var models []Model
	for _, m := range offered {
		at := len(models)
		if m.ID == first {
			at = 0
		}
		models = slices.Insert(models, at, Model{p.Name, m.ID, m.Name, int(m.ContextWindow), priceOf(m)})
	}
	return models
}

// Resolve returns the complete endpoint of a PROVIDER/MODEL. With no name that is
// the config's model, or else the default of the first vendor that has a key.
func Resolve(c *config.Config, name string) (config.Endpoint, error) {
	catalogue := Open(c.DataDir)
	name = cmp.Or(name, c.Model)
	if name == "" {
		if vendor := firstWithKey(c); vendor != "" {
			name = vendor + "/" + catalogue.Default(vendor)
		}
	}
	e, err := c.Resolve(name)
	if err != nil {
		return e, err
	}
	return catalogue.Complete(e), nil
}

// firstWithKey names a vendor, or none. A key in a vendor's second variable counts
// last, because it may have been set for another program.
func firstWithKey(c *config.Config) (name string) {
	for _, vendor := range config.Vendors {
		// A key that cannot be used is an error to show, not a reason to bill another vendor.
		switch p, _ := c.Provider(vendor); {
		case p.HasSecondKey():
			name = cmp.Or(name, vendor)
		case p.HasKey():
			return vendor
		}
	}
	return name
}

// Usable lists the models that can be reached now: those that the config names,
// and then those of each vendor that has a key and each cloud that is in use.
func Usable(c *config.Config) []Model {
	var known, models []Model
	for _, p := range c.Providers() {
		// Whether a cloud's sign-in works cannot be known without contacting it.
		named := slices.ContainsFunc(c.NamedModels(), func(name string) bool { return strings.HasPrefix(name, p.Name+"/") })
		if p.Ready() && (p.Cloud == "" || p.HasKey() || named) {
			known = append(known, Open(c.DataDir).Models(p)...)
		}
	}
	for _, name := range c.NamedModels() {
		e, err := Resolve(c, name)
		if err != nil {
			continue
		}
		m := Model{Provider: e.Provider, ID: e.ID, ContextWindow: e.ContextWindow, Price: e.Price}
		if e.WindowAssumed {
			m.ContextWindow = 0
		}
		if i := slices.IndexFunc(known, func(k Model) bool { return k.Ref() == name }); i >= 0 {
			m.Name = known[i].Name
			known = slices.Delete(known, i, i+1)
		}
		models = append(models, m)
	}
	return append(models, known...)
}
