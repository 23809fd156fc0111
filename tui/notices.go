package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// notices is what this terminal has to say, outside the conversation.
type notices struct {
	// message stays until the next one, the next send or Esc.
	message []styled.Line
	// link holds lines to be copied, and stays until Esc.
	link []string
	// selecting leaves the mouse to the terminal's own selection, from when a
	// link appears until the user goes back to the draft.
	selecting bool
}

func (n *notices) say(style tcell.Style, lines ...string) {
	n.message = nil
	for _, line := range lines {
		n.message = append(n.message, styled.New(styled.Head(line, glimpse), style))
	}
}

// warn adds a line to the message.
func (n *notices) warn(line string) {
	const most = 3
	n.message = append(n.message[max(len(n.message)-most, 0):], styled.New(styled.Head(line, glimpse), styled.Yellow))
}

// report shows err, if there is one, and says whether all went well.
func (n *notices) report(err error) bool {
	if err != nil {
		n.say(styled.Red, err.Error())
	}
	return err == nil
}

// replace shows lines, which may hold a link, in the place of all else.
func (n *notices) replace(style tcell.Style, lines []string) {
	if *n = (notices{}); strings.Contains(strings.Join(lines, " "), "://") {
		n.link, n.selecting = lines, true
	} else {
		n.say(style, lines...)
	}
}

// rows lays the notices out. dismissible says that Esc has nothing else to do.
func (n *notices) rows(width int, dismissible bool) []styled.Line {
	var rows []styled.Line
	for _, line := range n.link {
		rows = append(rows, copyable(line, width)...)
	}
	for _, line := range n.message {
		rows = append(rows, styled.Hang(gutter, gutter, line.Wrap(width-gutter.Width()-1))...)
	}
	if dismissible && (len(n.link) > 0 || len(n.message) > 2) {
		rows = append(rows, styled.Join(gutter, styled.New("Esc to dismiss", styled.Dim)))
	}
	return rows
}

// copyable lays out a line from edge to edge, so that a selection holds nothing
// else. A link starts a row unless all of the line fits, and is a hyperlink.
func copyable(text string, width int) []styled.Line {
	var rows []styled.Line
	var line styled.Line
	for word := range strings.SplitAfterSeq(inline(text), " ") {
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
