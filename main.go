// Command agent is a coding agent for the terminal that can show its work.
package main

import (
	"os"

	"agent/cmd"
)

func main() {
	os.Exit(cmd.Execute())
}
