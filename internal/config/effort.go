package config

import (
	"fmt"
	"slices"
	"strings"
)

// Efforts are the settings for how much a model reasons, from the least to the most.
var Efforts = []string{"off", "low", "medium", "high", "max"}

// DefaultEffort is what the user chooses to undo an earlier choice, and leave the effort to the config.
const DefaultEffort = "default"

// CleanEffort returns an effort as Efforts spells it, in whatever case the user wrote it.
func CleanEffort(effort string) string {
	effort = keyword(effort)
	if effort == "none" { // This is OpenAI's word for "off".
		return "off"
	}
	return effort
}

// CheckEffort accepts one of Efforts, or the empty string.
func CheckEffort(effort string) error {
	if effort != "" && !slices.Contains(Efforts, effort) {
		return fmt.Errorf("there is no effort %q: use one of %s", effort, strings.Join(Efforts, ", "))
	}
	return nil
}
