// Package notice shows what this terminal has to say outside the conversation:
// errors, confirmations, and links to copy. Nothing in it is recorded.
package notice

import (
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// Board holds the notices on the screen. The zero value is empty.
type Board struct {
	// message stays until the next one, the next send or Esc.
	message []styled.Line
	// link holds lines to be copied, and stays until Esc.
	link []string
	// Selecting asks that the mouse be left to the terminal's own selection. It is
	// set when a link appears, and cleared by the owner when the user types again.
	Selecting bool
}

// Say replaces the message.
func (b *Board) Say(style tcell.Style, lines ...string) {
	b.message = nil
	for _, line := range lines {
		b.message = append(b.message, styled.New(styled.Head(line, styled.Glimpse), style))
	}
}

// Info replaces the message with a faint one.
func (b *Board) Info(lines ...string) { b.Say(styled.Dim, lines...) }

// ClearMessage removes the message, and leaves a link.
func (b *Board) ClearMessage() { b.message = nil }

// Clear removes all notices.
func (b *Board) Clear() { *b = Board{} }

// Warn adds a line to the message, of which it keeps only the last few.
func (b *Board) Warn(line string) {
	const kept = 3
	b.message = append(b.message[max(len(b.message)-kept, 0):], styled.New(styled.Head(line, styled.Glimpse), styled.Yellow))
}

// Report shows err and returns false, or returns true if err is nil.
func (b *Board) Report(err error) bool {
	if err != nil {
		b.Say(styled.Red, err.Error())
	}
	return err == nil
}

// Replace shows lines, which may hold a link, instead of all other notices.
func (b *Board) Replace(style tcell.Style, lines []string) {
	b.Clear()
	if strings.Contains(strings.Join(lines, " "), "://") {
		b.link, b.Selecting = lines, true
	} else {
		b.Say(style, lines...)
	}
}

// Rows lays the notices out. dismissible means that Esc would clear them.
func (b *Board) Rows(width int, dismissible bool) []styled.Line {
	var rows []styled.Line
	for _, line := range b.link {
		rows = append(rows, copyable(line, width)...)
	}
	for _, line := range b.message {
		rows = append(rows, styled.Hang(styled.Gutter, styled.Gutter, line.Wrap(width-styled.Gutter.Width()-1))...)
	}
	if dismissible && (len(b.link) > 0 || len(b.message) > 2) {
		rows = append(rows, styled.Join(styled.Gutter, styled.New("Esc to dismiss", styled.Dim)))
	}
	return rows
}

// copyable lays out a line from edge to edge, so that selecting it copies no margin.
// A link becomes a hyperlink, and starts a new row unless it fits on the current one.
func copyable(text string, width int) []styled.Line {
	var rows []styled.Line
	var line styled.Line
	for word := range strings.SplitAfterSeq(styled.Inline(text), " ") {
		url := strings.TrimSpace(word)
		if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
			line = line.Add(word, styled.Plain)
			continue
		}
		link := styled.New(url, styled.Blue.Url(url)).Add(word[len(url):], styled.Plain)
		if len(line) > 0 && line.Width()+link.Width() > width {
			rows, line = append(rows, line.Wrap(width)...), nil
		}
		line = append(line, link...)
	}
	return append(rows, line.Wrap(width)...)
}
