package config

import "strings"

// keyword returns a value that is chosen from a fixed list, as the list spells it.
func keyword(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// cleanKeywords lets each value that is chosen from a fixed list be written in any case.
func (d *document) cleanKeywords() {
	d.Effort = CleanEffort(d.Effort)
	d.Terminal.Notify = keyword(d.Terminal.Notify)
	for name, table := range d.Providers {
		table.API, table.Cloud = keyword(table.API), keyword(table.Cloud)
		d.Providers[name] = table
	}
	for name, table := range d.Models {
		table.Effort = CleanEffort(table.Effort)
		d.Models[name] = table
	}
	for name, profile := range d.Profiles {
		profile.Effort = CleanEffort(profile.Effort)
		d.Profiles[name] = profile
	}
}
