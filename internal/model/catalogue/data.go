package catalogue

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"charm.land/catwalk/pkg/catwalk"
)

// embeddedListing is the data of Charm's Catwalk (MIT licence) at v0.52.86, in the form
// of a refreshed file. To update it, run `agent models --refresh` and copy that file here.
// The module's own copy is not used, as each new version raises the Go version it needs.
//
//go:embed providers.json
var embeddedListing []byte

// listing is what Catwalk served at one time.
type listing struct {
	Date      time.Time          `json:"date"`
	Providers []catwalk.Provider `json:"providers"`
}

// builtIn decodes the embedded data on first use. That takes milliseconds, which a run with a local server
// never spends.
var builtIn = sync.OnceValue(func() listing {
	var l listing
	if err := json.Unmarshal(embeddedListing, &l); err != nil {
		panic(err)
	}
	return l
})

// Catalogue combines the built-in data with the data that the user has refreshed, which takes precedence.
// It reads nothing until it is asked about a hosted model.
type Catalogue struct {
	// listings returns the data, the newest first.
	listings func() []listing
}

// opened maps a data folder to its Catalogue.
var opened sync.Map

// Open returns the catalogue of a data folder.
func Open(dataDir string) *Catalogue {
	c, _ := opened.LoadOrStore(dataDir, &Catalogue{sync.OnceValue(func() []listing {
		// A file that is damaged, or older than this program's data, is passed over.
		var refreshed listing
		data, _ := os.ReadFile(refreshedFile(dataDir))
		if json.Unmarshal(data, &refreshed) != nil || validate(refreshed.Providers) != nil || refreshed.Date.Before(builtIn().Date) {
			return []listing{builtIn()}
		}
		return []listing{refreshed, builtIn()}
	})})
	return c.(*Catalogue)
}

func refreshedFile(dataDir string) string { return filepath.Join(dataDir, "catalogue.json") }

// Date says when the newest data was fetched.
func (c *Catalogue) Date() time.Time { return c.listings()[0].Date }

// provider returns the newest entry for a Catwalk provider ID, or the zero value if there is none.
func (c *Catalogue) provider(id string) catwalk.Provider {
	for _, l := range c.listings() {
		if i := slices.IndexFunc(l.Providers, func(p catwalk.Provider) bool { return string(p.ID) == id && len(p.Models) > 0 }); i >= 0 {
			return l.Providers[i]
		}
	}
	return catwalk.Provider{}
}

// modelsOf lists all that is known of the matching providers, the newest data first.
// A model that a refresh has dropped may still be served, so it stays known.
func (c *Catalogue) modelsOf(match func(catwalk.Provider) bool) (models []catwalk.Model) {
	for _, l := range c.listings() {
		for _, p := range l.Providers {
			if match(p) {
				models = append(append(models, p.Models...), additions(string(p.ID))...)
			}
		}
	}
	return models
}
