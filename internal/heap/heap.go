// Package heap delays the first garbage collection. It exports nothing, and main imports it for
// that side effect.
//
// The libraries' initialisers fill most of the 4 MiB at which Go first collects, so a short command
// would spend a quarter of its time collecting just before it exits. Go initialises packages in the
// order of their import paths, as far as their own imports allow, so this package comes before
// those libraries.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstPercent is the GOGC value until the first collection, which then begins near 12 MiB.
const firstPercent = 300

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(firstPercent)
	// Nothing refers to this object, so its cleanup runs after the first collection.
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
