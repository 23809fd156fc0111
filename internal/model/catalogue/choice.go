package catalogue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"charm.land/catwalk/pkg/catwalk"

	"agent/internal/config"
)

// Model is an entry in a list of models that the user can choose from.
type Model struct {
	Provider, ID string
	// Name is the display name. It is empty for a model that appears only in the config.
	Name string
	// ContextWindow is 0 if it can only be found by asking the server.
	ContextWindow int
	// Price is nil when unknown.
	Price *config.Price
}

// Ref returns the model's name in the form PROVIDER/MODEL.
func (m Model) Ref() string { return m.Provider + "/" + m.ID }

// Default returns the ID of the model to use with a vendor when the user has not chosen one. It returns ""
// for a provider that is not one of config.Vendors.
func (c *Catalogue) Default(provider string) string {
	if !slices.Contains(config.Vendors, provider) {
		return ""
	}
	return defaultOf(c.provider(provider), c.offered(provider))
}

// defaultOf returns Catwalk's default model, or the first offered one if the default is retired. For
// Gemini it returns the latest Flash, because a new key is on the free tier, which has no quota for larger
// models.
func defaultOf(p catwalk.Provider, offered []catwalk.Model) string {
	if p.ID == catwalk.InferenceProviderGemini {
		var id string
		var latest []int
		for _, m := range offered {
			if l := parseName(m.ID); l.family == "gemini-flash" && slices.Compare(l.version, latest) > 0 {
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

// firstWithKey returns the first vendor that has a key, or "". A key in a vendor's second variable, such
// as GOOGLE_API_KEY, is the last choice, because it may have been set for another program.
func firstWithKey(c *config.Config) (name string) {
	for _, vendor := range config.Vendors {
		// An unusable key still selects its vendor: the user should see the error, not be billed by
		// another vendor.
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
