package render

import (
	"slices"
	"strings"
	"unicode"

	"agent/internal/transcript"
)

// literal returns Markdown that shows text as it is, with its line breaks and its indentation.
func literal(text string) string {
	lines := strings.Split(strings.Trim(transcript.Printable(text), "\n"), "\n")
	for i, line := range lines {
		line = strings.TrimRight(strings.ReplaceAll(line, "\t", "    "), " ")
		words := strings.TrimLeft(line, " ")
		lines[i] = strings.Repeat("&nbsp;", len(line)-len(words)) + escapeLineStart(escapeInline(words))
		if i > 0 && lines[i] != "" && lines[i-1] != "" {
			lines[i-1] += "  "
		}
	}
	return strings.Join(lines, "\n")
}

// escapeInline escapes every character that has a meaning inside a line of Markdown.
func escapeInline(text string) string {
	var out strings.Builder
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '&':
			out.WriteString("&amp;")
		case r == '_' && inWord(i-1) && inWord(i+1):
			out.WriteRune(r)
		case strings.ContainsRune("\\`*_[]~|#$", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// escapeLineStart escapes a marker that would start a block, such as a list, at the start of a line.
func escapeLineStart(line string) string {
	rest := strings.TrimLeft(line, "0123456789")
	marks := "-+=>:"
	if rest != line {
		marks = ".)"
	}
	if rest == "" || !strings.Contains(marks, rest[:1]) {
		return line
	}
	return line[:len(line)-len(rest)] + `\` + rest
}

// backticks returns a run of at least n backticks that is longer than any such run in text.
func backticks(text string, n int) string {
	run := 0
	for _, b := range []byte(text) {
		run++
		if b != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

func fenced(language, code string) string {
	fence := backticks(code, 3)
	return fence + language + "\n" + strings.TrimSuffix(transcript.Printable(code), "\n") + "\n" + fence
}

// codeSpan returns inline code. code must be one line of printable text.
func codeSpan(code string) string {
	ticks := backticks(code, 1)
	if strings.Trim(code, "` ") != code {
		code = " " + code + " "
	}
	return ticks + code + ticks
}

func paragraphs(blocks ...string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n")
}

func quoted(blocks ...string) string {
	return "> " + strings.ReplaceAll(paragraphs(blocks...), "\n", "\n> ")
}
