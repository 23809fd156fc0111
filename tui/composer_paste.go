package tui

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"agent/internal/host"
	"agent/internal/media"
	"agent/tui/styled"
)

// longestDrop is the most bytes of a paste that may be a list of files.
const longestDrop = 8 << 10

func (c *controller) pasteIntoDraft(text string) {
	c.typed(time.Now())
	if c.searchingHistory() {
		c.composer.over.insert(inline(styled.Head(text, longestMention)))
		c.matchHistory()
		return
	}
	if len(c.composer.text)+len(text) > host.MaxPrompt {
		c.refusePaste()
		return
	}
	forCommand := c.inShell() || strings.HasPrefix(c.composer.text, "/")
	if !forCommand && len(text) <= longestDrop {
		text = c.attachDropped(text)
	}
	// Neither a Markdown image nor lines that a chip may hide are meant for the shell.
	if c.composer.cursor == 0 && strings.HasPrefix(text, "!") &&
		(strings.HasPrefix(text, "![") || len(text) > foldCharacters || strings.Contains(strings.TrimSpace(text), "\n")) {
		c.composer.insert(" ")
	}
	c.composer.insertFolded(text)
	c.edited()
	c.pickedMessage = ""
	c.mentions.close()
}

func (c *controller) refusePaste() {
	c.notices.say(styled.Red, "Not pasted: a message has at most "+media.Size(host.MaxPrompt)+". Put the text in a file and name that.")
}

// attachDropped attaches the images and PDFs of a paste that is only paths, and
// returns what stays as text. A path within the workspace stays in any case, since
// the user may be writing about that file.
func (c *controller) attachDropped(text string) string {
	var words []word
	for line := range strings.Lines(text) {
		line = strings.Trim(line, " \t\r\n")
		split := splitWords(line)
		if whole := (word{line, line}); len(split) > 1 && c.isDropped(whole) && slices.ContainsFunc(split[1:], func(w word) bool { return !rooted(w.path()) }) {
			split = []word{whole} // one path, with spaces that nothing has escaped
		}
		words = append(words, split...)
	}
	if slices.ContainsFunc(words, func(w word) bool { return !c.isDropped(w) }) {
		return text
	}
	var rest []string
	for _, w := range words {
		if path := w.path(); !attachable(path) || !c.attach(path) || !rooted(path) {
			rest = append(rest, w.raw)
		}
	}
	if len(rest) == len(words) {
		return text
	}
	return strings.Join(rest, " ")
}

func (c *controller) isDropped(w word) bool {
	if rooted(w.path()) {
		return true
	}
	_, err := os.Stat(filepath.Join(c.options.Workspace, w.path()))
	return err == nil
}

func rooted(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// attachable says whether to try attaching a file. What it is, its bytes decide.
func attachable(path string) bool {
	return slices.Contains(strings.Fields(".png .jpg .jpeg .gif .webp .pdf .heic .heif .avif .bmp .tif .tiff"), strings.ToLower(filepath.Ext(path)))
}

func (c *controller) attach(path string) bool {
	err := c.session.Attach(path)
	if err != nil {
		c.notices.warn("Not attached: " + err.Error())
	}
	return err == nil
}

// word is a word of a shell's, as it was written and without its quoting.
type word struct{ raw, text string }

func (w word) path() string {
	if !strings.HasPrefix(w.text, "file://") {
		return w.text
	}
	link, err := url.Parse(w.text)
	switch {
	case err != nil:
		return strings.TrimPrefix(w.text, "file://")
	case runtime.GOOS == "windows":
		return strings.TrimPrefix(link.Path, "/")
	default:
		return link.Path
	}
}

// splitWords splits at ASCII spaces alone, for macOS puts a narrow one in the
// names of screenshots. It expands nothing, and a quote that is never closed is a letter.
func splitWords(line string) (words []word) {
	for line = strings.TrimLeft(line, " \t"); line != ""; line = strings.TrimLeft(line, " \t") {
		var text strings.Builder
		at := 0
		for ; at < len(line) && line[at] != ' ' && line[at] != '\t'; at++ {
			switch b := line[at]; {
			case b == '\\' && at+1 < len(line) && runtime.GOOS != "windows":
				at++
				text.WriteByte(line[at])
			case (b == '\'' || b == '"') && strings.IndexByte(line[at+1:], b) >= 0:
				quoted, _, _ := strings.Cut(line[at+1:], string(b))
				text.WriteString(quoted)
				at += len(quoted) + 1
			default:
				text.WriteByte(b)
			}
		}
		words, line = append(words, word{line[:at], text.String()}), line[at:]
	}
	return words
}
