package catalogue

import (
	"cmp"
	"slices"

	"agent/internal/config"
)

// Model is a model to choose from.
type Model struct {
	Provider, ID string
	// Name is for people, and empty for a model that only the config knows.
	Name          string
	ContextWindow int
	// Price is nil when unknown.
	Price *config.Price
}

// Ref is the model's PROVIDER/MODEL.
func (m Model) Ref() string { return m.Provider + "/" + m.ID }

// Default is the ID of a vendor's model for those who choose none. It is empty
// for any other provider.
func Default(provider string) string { return vendor(provider).DefaultLargeModelID }

// Models lists a vendor's models, the default first.
func Models(provider string) []Model {
	var models []Model
	p := vendor(provider)
	for _, m := range p.Models {
		at := len(models)
		if m.ID == p.DefaultLargeModelID {
			at = 0
		}
		models = slices.Insert(models, at, Model{provider, m.ID, m.Name, int(m.ContextWindow), priceOf(m)})
	}
	return models
}

// Resolve returns the complete endpoint of a PROVIDER/MODEL. With no name that is
// the config's model, or else the default of the first vendor that has a key.
func Resolve(c *config.Config, name string) (config.Endpoint, error) {
	name = cmp.Or(name, c.Model)
	for _, provider := range config.Vendors {
		if name != "" {
			break
		}
		// A key that cannot be used is an error to show, not a reason to bill another vendor.
		if p, _ := c.Provider(provider); p.HasKey() {
			name = provider + "/" + Default(provider)
		}
	}
	e, err := c.Resolve(name)
	if err != nil {
		return e, err
	}
	return Complete(e), nil
}

// Usable lists the models that can be reached now: those that the config names,
// and then those of each vendor that has a key.
func Usable(c *config.Config) []Model {
	var known, models []Model
	for _, provider := range config.Vendors {
		if p, _ := c.Provider(provider); p.Ready() {
			known = append(known, Models(provider)...)
		}
	}
	for _, name := range c.NamedModels() {
		e, err := Resolve(c, name)
		if err != nil {
			continue
		}
		m := Model{Provider: e.Provider, ID: e.ID, ContextWindow: e.ContextWindow, Price: e.Price}
		if i := slices.IndexFunc(known, func(k Model) bool { return k.Ref() == name }); i >= 0 {
			m.Name = known[i].Name
			known = slices.Delete(known, i, i+1)
		}
		models = append(models, m)
	}
	return append(models, known...)
}
