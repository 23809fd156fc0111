// Package assets holds the files that are embedded in the binary.
package assets

import (
	"embed"
	"strings"
)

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

// ToolNames returns the sorted names of the built-in tools. Each has a description in prompts/tools.
func ToolNames() []string {
	files, _ := prompts.ReadDir("prompts/tools") // The folder is embedded.
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".md")
	}
	return names
}
