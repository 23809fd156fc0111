// Command agent is a coding agent for the terminal that can show its work.
package main

import (
	"os"

	"agent/cmd"
	_ "agent/internal/heap" // It puts off the first collection.
)

func main() {
	os.Exit(cmd.Execute())
}
