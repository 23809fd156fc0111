// Package heap puts off the first garbage collection, and is imported for that alone.
//
// The libraries' initialisers fill the 4 MiB at which Go first collects, so a short
// command would spend a quarter of its time collecting memory that it is about to give
// back. Go initialises packages in the order of their paths as far as their imports
// allow, which puts this one ahead of those libraries.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstPercent has the first collection begin as the heap nears 12 MiB.
const firstPercent = 300

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
