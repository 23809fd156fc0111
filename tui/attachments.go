package tui

import (
	"time"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// attachmentRows lists the files that go with the next message.
func attachmentRows(files []transcript.File, emptyDraft bool, width int) []styled.Line {
	if len(files) == 0 {
		return nil
	}
	hint := " · sent with this message"
	if emptyDraft {
		hint = " · Enter to send · Backspace removes the last"
	}
	title := styled.Join(gutter).Add(english.Plural(len(files), "file", "files")+" attached", styled.Cyan).Add(hint, styled.Dim)
	return append([]styled.Line{title.Clip(width)}, fileList(files, gutter).Rows(width-1)...)
}

// detachLast is Backspace on an empty draft. One that is held down to erase the text stops there.
func (c *controller) detachLast(now time.Time) {
	files := c.fold.Attached
	if now.Before(c.arming.erased.Add(repeatGap)) {
		c.arming.erased = now
	} else if len(files) > 0 {
		c.notices.report(c.session.Detach(files[len(files)-1].ID))
	}
}
