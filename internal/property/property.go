// Package property runs property tests with a fixed seed, so that every run tries the same inputs.
// To try others, pass -rapid.seed to `go test`: 0 picks a random seed.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// This runs before the command line is parsed, so flags given there win.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Check fails the test if it finds an input for which the property does not hold.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
