package acp

import (
	"strings"

	"agent/internal/transcript"
)

// fenced returns text as a block of code, which nothing in the text can close.
func fenced(text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// oneLine is transcript.Line that marks each line break, since in a command that starts another command.
func oneLine(text string) string {
	return transcript.Line(strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", " ⏎ "))
}

// escaped returns Markdown that shows text as it is, with no link, image or HTML.
func escaped(text string) string {
	var out strings.Builder
	for _, r := range transcript.Printable(text) {
		if strings.ContainsRune("\\`*[]<", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// quoted sets a message from the program apart from the model's words.
func quoted(markdown string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(markdown), "\n", "\n> ")
}

// link returns a Markdown link, whose address cannot end it early.
func link(label, address string) string {
	address = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", `\`, "%5C").Replace(transcript.Line(address))
	return "[" + escaped(label) + "](" + address + ")"
}
