package composer

import (
	"time"

	"github.com/dustin/go-humanize/english"

	"agent/internal/session"
	"agent/tui/styled"
)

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
		c.send(Warning{"Not attached: " + err.Error()})
	}
	return err == nil
}

// detachLast handles Backspace on an empty draft. A Backspace that is still held
// down from erasing the text removes no file.
func (c *Composer) detachLast(now time.Time) {
	held := stillHeld(&c.lastBackspace, now)
	if files := c.State.Attached; !held && len(files) > 0 {
		c.succeeded(c.do(session.Detach{FileID: files[len(files)-1].ID}))
	}
}
