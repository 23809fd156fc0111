package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"agent/internal/highlight"
	"agent/internal/transcript"
)

const (
	// A page of text ends at either of these limits. A longer line goes on over several pages.
	pageLines = 1000
	pageBytes = 60 << 10
	// maxIndentedBytes bounds indented JSON, which deep nesting can make thousands of times as large as its file.
	maxIndentedBytes = 64 << 20

	markdownLanguage = "markdown"
	diffLanguage     = "diff"
)

// textPages is text with numbered lines, or Markdown.
type textPages struct {
	text           []byte
	language, note string
	// starts has the start of each page, and then the end of the text.
	starts []position
	lines  int
}

type position struct {
	offset, line int
	// fence is the line that opened the block of Markdown code in which the position lies, if there is one.
	fence string
}

func newTextPages(text []byte, language, note string) *textPages {
	if bytes.IndexByte(text, '\n') < 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	t := &textPages{text: text, language: language, note: note, starts: []position{{line: 1}}}
	for at := t.starts[0]; at.offset < len(text) || len(t.starts) == 1; {
		page := firstPage(text[at.offset:])
		if language == markdownLanguage {
			page, at.fence = wholeBlocks(page, at.fence, at.offset+len(page) == len(text))
		}
		at.offset += len(page)
		at.line += bytes.Count(page, []byte("\n"))
		t.starts = append(t.starts, at)
	}
	t.lines = t.lastLineBefore(t.starts[len(t.starts)-1])
	return t
}

// firstPage returns as many whole lines as fit on a page, or a part of the first line if that is too long.
func firstPage(text []byte) []byte {
	end := 0
	for range pageLines {
		next := bytes.IndexByte(text[end:min(len(text), pageBytes)], '\n')
		if next < 0 && len(text) <= pageBytes {
			return text
		}
		if next < 0 {
			break
		}
		end += next + 1
	}
	if end == 0 {
		end = pageBytes
		for !utf8.RuneStart(text[end]) {
			end--
		}
	}
	return text[:end]
}

func (t *textPages) lastLineBefore(end position) int {
	if end.offset == 0 || t.text[end.offset-1] == '\n' {
		return end.line - 1
	}
	return end.line
}

func (t *textPages) Bytes() int { return len(t.text) }

func (t *textPages) Page(view View) Page {
	page := Page{Count: len(t.starts) - 1, Note: t.note}
	page.Index = min(view.Page, page.Count-1)
	start, end := t.starts[page.Index], t.starts[page.Index+1]
	page.Place = place("line", start.line, t.lastLineBefore(end), t.lines)
	if t.lines == 1 && page.Count > 1 {
		page.Place = fmt.Sprintf("Part %d of %d of one line", page.Index+1, page.Count)
	}
	text := string(t.text[start.offset:end.offset])
	if t.language == markdownLanguage && !view.Source {
		page.HTML = `<div class="text">` + markdownFile(start.fence+text) + "</div>"
	} else {
		page.HTML = listing(transcript.Printable(withoutColours(text)), t.language, start.line)
	}
	return page
}

// listing renders printable text as highlighted lines, numbered from first.
func listing(text, language string, first int) string {
	var out strings.Builder
	m := markup{&out}
	m.add(`<pre class="listing"><code>`)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range highlightLines(lines, language) {
		class := ""
		if language == diffLanguage {
			class = diffLineClass(lines, i)
		}
		m.add(`<span class="line%s" data-line="%s">%s`+"\n</span>", class, first+i, trusted(line))
	}
	m.add("</code></pre>")
	return out.String()
}

// highlightLines returns the HTML of each line. A line that is too long to highlight stays plain.
func highlightLines(lines []string, language string) []string {
	deadline := time.Now().Add(highlightTime)
	var short strings.Builder
	for _, line := range lines {
		if len(line) < highlight.LongestLine {
			short.WriteString(line)
		}
		short.WriteByte('\n')
	}
	marked := make([]strings.Builder, len(lines)+1)
	done := 0
	for piece, class := range highlight.Pieces(short.String(), language) {
		for i, part := range strings.Split(piece, "\n") {
			done += min(i, 1)
			if class == "" || part == "" {
				marked[done].WriteString(escape(part))
			} else {
				markup{&marked[done]}.add(`<span class="hl-%s">%s</span>`, class, part)
			}
		}
		if time.Now().After(deadline) {
			break
		}
	}
	rendered := make([]string, len(lines))
	for i, line := range lines {
		rendered[i] = marked[i].String()
		if i >= done || rendered[i] == "" {
			rendered[i] = escape(line)
		}
	}
	return rendered
}

// diffLineClass returns the class that marks a line of a unified diff, after a space.
func diffLineClass(lines []string, i int) string {
	starts := func(i int, prefix string) bool {
		return i >= 0 && i < len(lines) && strings.HasPrefix(lines[i], prefix)
	}
	switch {
	case starts(i, "diff "), starts(i, "--- ") && starts(i+1, "+++ "), starts(i, "+++ ") && starts(i-1, "--- "):
		return " file"
	case starts(i, "@@"):
		return " hunk"
	case starts(i, "+"):
		return " added"
	case starts(i, "-"):
		return " removed"
	}
	return ""
}

// languageOfFile returns the language in which to highlight plain text. A diff is known by its start too, since it
// often comes through a pipe.
func languageOfFile(name string, text []byte) string {
	extension := strings.ToLower(filepath.Ext(name))
	start := string(text[:min(len(text), 1<<10)])
	switch {
	case extension == ".diff", extension == ".patch", strings.HasPrefix(start, "diff -"),
		strings.HasPrefix(start, "--- ") && strings.Contains(start, "\n+++ "):
		return diffLanguage
	case extension == "":
		return name // such as Makefile
	case extension == ".txt", extension == ".log":
		return ""
	}
	return "file" + extension
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;:]*[mK]") })

// withoutColours removes the codes with which a program colours its log. Other control characters stay, and are shown.
func withoutColours(text string) string { return colourCode().ReplaceAllLiteralString(text, "") }

// indentJSON changes only the space between tokens, so numbers keep their digits and keys their order. If it
// cannot indent the text, it returns it unchanged, with the reason.
func indentJSON(text []byte) (indented []byte, note string) {
	size := indentedSize(text)
	if size > maxIndentedBytes {
		return text, "Shown as it was saved, since it would be too large with indentation."
	}
	out := bytes.NewBuffer(make([]byte, 0, size))
	if json.Indent(out, text, "", "  ") == nil {
		return bytes.TrimSpace(out.Bytes()), ""
	}
	note = "Shown as it was saved, since it is not one valid JSON value"
	// Unlike Indent, Unmarshal says where the error is.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		note += fmt.Sprintf(": %v, on line %d", syntax, 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")))
	}
	return text, note + "."
}

// indentedSize returns a size that JSON does not exceed once it is indented by two spaces.
func indentedSize(text []byte) int64 {
	size, depth, inString := int64(len(text)), int64(0), false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			inString = !inString
		case inString && b == '\\':
			i++
		case inString:
		case b == '{', b == '[':
			depth++
			size += 4 * depth // the line after it, and the line of its closing bracket
		case b == '}', b == ']':
			depth = max(depth-1, 0)
		case b == ',':
			size += 1 + 2*depth
		case b == ':':
			size++
		case b <= ' ':
			size--
		}
	}
	return size
}
