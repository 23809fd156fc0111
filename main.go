// Command agent is a coding agent for the terminal that can show its work.
package main

import (
	"os"

	"agent/cmd"
	_ "agent/internal/heap" // This delays the first garbage collection.
)

func main() {
	os.Exit(cmd.Execute())
}
