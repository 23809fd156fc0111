package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/catwalk/pkg/catwalk"

	"agent/internal/config"
)

// Source is the address of Charm's public Catwalk.
const Source = "https://catwalk.charm.land"

// Refresh fetches the listing of the Catwalk server at source into the data folder.
// If that fails in any way, the catalogue stays as it was.
func Refresh(ctx context.Context, source, dataDir string) error {
	providers, err := catwalk.NewWithURL(strings.TrimSuffix(strings.TrimRight(source, "/"), "/v2/providers")).GetProviders(ctx, "")
	if err != nil {
		return err
	}
	for i := range providers {
		providers[i].Models = slices.DeleteFunc(providers[i].Models, func(m catwalk.Model) bool { return !isValid(m) })
	}
	if err := validate(providers); err != nil {
		return err
	}
	// On a machine whose clock is behind, the file must not look older than the built-in data.
	date := slices.MaxFunc([]time.Time{time.Now().UTC(), builtIn().Date}, time.Time.Compare)
	data, err := json.Marshal(listing{Date: date, Providers: providers})
	if err != nil {
		return err
	}
	defer opened.Delete(dataDir)
	return config.Save(refreshedFile(dataDir), string(data))
}

// validate returns an error unless the listing has at least one model and all of its models are valid.
func validate(providers []catwalk.Provider) error {
	err := errors.New("the listing has no models")
	for _, p := range providers {
		for _, m := range p.Models {
			if !isValid(m) {
				return fmt.Errorf("the listing's model %q cannot be used", m.ID)
			}
			err = nil
		}
	}
	return err
}

func isValid(m catwalk.Model) bool {
	return m.ID != "" && m.ContextWindow > 0 && m.DefaultMaxTokens >= 0 &&
		min(m.CostPer1MIn, m.CostPer1MOut, m.CostPer1MInCached, m.CostPer1MOutCached) >= 0
}
