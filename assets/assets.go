// Package assets holds the files that are embedded in the binary.
package assets

import "embed"

//go:embed prompts
var prompts embed.FS

// Prompt returns the text of prompts/NAME.md. A missing one is a bug, and panics.
func Prompt(name string) string {
	text, err := prompts.ReadFile("prompts/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return string(text)
}
