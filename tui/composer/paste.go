package composer

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"agent/internal/media"
	"agent/internal/session"
	"agent/tui/edit"
	"agent/tui/styled"
)

// maxDrop is the size of the largest paste that is checked for being a list of files.
// A terminal pastes the paths of the files that are dropped on it.
const maxDrop = 8 << 10

// Paste inserts text into the draft, or attaches the files that it names.
func (c *Composer) Paste(text string) {
	c.send(Typed{time.Now()})
	if c.search != nil {
		c.search.query.Insert(styled.Inline(styled.Head(text, maxMention)))
		c.search.match(c.recall.entries)
		return
	}
	if !c.Fits(len(c.Text()) + len(text)) {
		return
	}
	forCommand := c.inShell() || strings.HasPrefix(c.Text(), "/")
	if !forCommand && len(text) <= maxDrop {
		text = c.attachDropped(text)
	}
	// A leading "!" makes the draft a shell command. A space prevents that for a
	// Markdown image, and for a long paste that a chip might hide.
	if c.draft.Cursor() == 0 && strings.HasPrefix(text, "!") &&
		(strings.HasPrefix(text, "![") || len(text) > edit.FoldCharacters || strings.Contains(strings.TrimSpace(text), "\n")) {
		c.draft.Insert(" ")
	}
	c.draft.InsertFolded(text)
	c.edited()
	c.picked = ""
	c.files.close()
}

// Fits reports whether so many bytes may be pasted into a message, and tells the user if not.
func (c *Composer) Fits(size int) bool {
	if size > session.MaxPrompt {
		c.notices.Say(styled.Red, "Not pasted: a message has at most "+media.Size(session.MaxPrompt)+". Put the text in a file and name that.")
	}
	return size <= session.MaxPrompt
}

// attachDropped attaches the images and PDFs of a paste that is only paths, and
// returns what stays as text. A relative path stays even if it was attached, since
// the user may be writing about that file.
func (c *Composer) attachDropped(text string) string {
	var words []word
	for line := range strings.Lines(text) {
		line = strings.Trim(line, " \t\r\n")
		split := splitWords(line)
		whole, relative := word{line, line}, func(w word) bool { return !absolute(w.path()) }
		if len(split) > 1 && c.isPath(whole) && slices.ContainsFunc(split[1:], relative) {
			split = []word{whole} // the line is one path with unescaped spaces
		}
		words = append(words, split...)
	}
	if slices.ContainsFunc(words, func(w word) bool { return !c.isPath(w) }) {
		return text
	}
	var rest []string
	for _, w := range words {
		if path := w.path(); !attachable(path) || !c.attach(path) || !absolute(path) {
			rest = append(rest, w.raw)
		}
	}
	if len(rest) == len(words) {
		return text
	}
	return strings.Join(rest, " ")
}

// isPath reports whether a word is an absolute path, or names a file in the workspace.
func (c *Composer) isPath(w word) bool {
	if absolute(w.path()) {
		return true
	}
	_, err := os.Stat(filepath.Join(c.options.Workspace, w.path()))
	return err == nil
}

func absolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// attachable guesses from a file's extension whether to try attaching it. The session checks its content.
func attachable(path string) bool {
	return slices.Contains(strings.Fields(".png .jpg .jpeg .gif .webp .pdf .heic .heif .avif .bmp .tif .tiff"), strings.ToLower(filepath.Ext(path)))
}

// word is a shell word: raw as it was written, and text without its quoting.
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

// splitWords splits at ASCII spaces only, because macOS puts a narrow space in the names
// of screenshots. It expands nothing, and treats an unclosed quote as an ordinary character.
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

// AttachedRows lists the files that go with the next message.
func (c *Composer) AttachedRows(width int, focused bool) []styled.Line {
	files := c.State.Attached
	if len(files) == 0 {
		return nil
	}
	hint := " · sent with this message"
	if focused && c.Text() == "" {
		hint = " · Enter to send · Backspace removes the last"
	}
	title := styled.Join(styled.Gutter).Add(english.Plural(len(files), "file", "files")+" attached", styled.Cyan).Add(hint, styled.Dim)
	return append([]styled.Line{title.Clip(width)}, styled.FileList(files, styled.Gutter).Rows(width-1)...)
}

func (c *Composer) attach(path string) bool {
	err := c.do(session.Attach{Path: path})
	if err != nil {
		c.notices.Warn("Not attached: " + err.Error())
	}
	return err == nil
}

// detachLast handles Backspace on an empty draft. A Backspace that is still held
// down from erasing the text removes no file.
func (c *Composer) detachLast(now time.Time) {
	held := stillHeld(&c.lastBackspace, now)
	if files := c.State.Attached; !held && len(files) > 0 {
		c.notices.Report(c.do(session.Detach{FileID: files[len(files)-1].ID}))
	}
}
