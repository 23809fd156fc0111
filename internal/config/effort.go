package config

import (
	"fmt"
	"slices"
	"strings"
)

// Efforts are the settings for how much a model reasons, from the least.
var Efforts = []string{"off", "low", "medium", "high", "max"}

// DefaultEffort, as the user's choice, withdraws an earlier one.
const DefaultEffort = "default"

// CleanEffort returns an effort as Efforts spells it, in whatever case the user wrote it.
func CleanEffort(effort string) string {
	if effort = keyword(effort); effort == "none" { // This is OpenAI's word for it.
		return "off"
	}
	return effort
}

// CheckEffort accepts one of Efforts, or none.
func CheckEffort(effort string) error {
	if effort != "" && !slices.Contains(Efforts, effort) {
		return fmt.Errorf("there is no effort %q: use one of %s", effort, strings.Join(Efforts, ", "))
	}
	return nil
}
