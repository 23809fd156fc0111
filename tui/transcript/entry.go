package transcript

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/markdown"
	"agent/tui/styled"
)

// entryBlocks returns the layout of an entry. It is cheap however large the entry
// is, since a block is laid out only when it comes into view.
func entryBlocks(e *transcript.Entry, open bool) []*styled.Block {
	switch e.Kind {
	case transcript.UserEntry:
		return userBlocks(e)
	case transcript.AssistantEntry:
		return replyBlocks(e, open)
	case transcript.ToolEntry:
		return cardBlocks(e, open)
	case transcript.DeliveryEntry:
		return deliveryBlocks(e)
	case transcript.HeadingEntry:
		return []*styled.Block{styled.Heading(e.Text)}
	case transcript.SummaryEntry:
		return append([]*styled.Block{styled.Heading("Summary of earlier context")}, markdown.Blocks(e.Text, styled.Gutter)...)
	case transcript.ErrorEntry:
		return styled.Marked("✗ ", styled.Red, e.Text, styled.Red)
	default:
		return styled.Marked("· ", styled.Yellow, e.Text, styled.Yellow)
	}
}

func userBlocks(e *transcript.Entry) []*styled.Block {
	blocks := styled.Marked("› ", styled.Cyan.Bold(true), strings.TrimRight(e.Text, " \r\n"), styled.Bold)
	if len(blocks) == 0 {
		blocks = styled.Marked("› ", styled.Cyan.Bold(true), english.Plural(len(e.Files), "file", "files"), styled.Dim)
	}
	blocks = append(blocks, styled.FileList(e.Files, styled.Gutter))
	if from := view.Origin(e.Source); from != "" {
		blocks = append(blocks, note(from))
	}
	return blocks
}

// note is a dim remark below an entry.
func note(text string) *styled.Block {
	return styled.OneRow(styled.Join(styled.Gutter).Add(text, styled.Dim))
}

// viewInBrowser is the last row of an entry that has more to show in the browser.
func viewInBrowser(margin styled.Line) *styled.Block {
	return styled.OneRow(styled.Join(margin).Add("Ctrl+O to view", styled.Magenta))
}

func replyBlocks(e *transcript.Entry, open bool) []*styled.Block {
	blocks := []*styled.Block{reasoningPreview(e.Reasoning, false)}
	if open {
		blocks = styled.Marked("∴ ", styled.Dim, plainTitles(strings.TrimSpace(e.Reasoning)), styled.Dim.Italic(true))
	}
	blocks = append(blocks, markdown.Blocks(e.Text, styled.Gutter)...)
	if e.Interrupted {
		blocks = append(blocks, note("… interrupted"))
	}
	return blocks
}

// reasoningPreview shows the first row of the reasoning or, while the model is still reasoning, the last two.
func reasoningPreview(reasoning string, ongoing bool) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		reasoning := strings.TrimSpace(reasoning)
		if reasoning == "" {
			return nil
		}
		mark, style := styled.New("∴ ", styled.Dim), styled.Dim.Italic(true)
		if !ongoing {
			return []styled.Line{styled.Join(mark, styled.New(styled.Inline(plainTitles(styled.Head(reasoning, styled.Glimpse))), style)).Clip(width)}
		}
		// The start moves in large steps, so that the rows do not break differently after each word.
		recent := styled.Tail(reasoning, styled.Glimpse+len(reasoning)%styled.Glimpse)
		rows := styled.New(transcript.Line(plainTitles(recent)), style).Wrap(width - 2)
		return styled.Hang(mark, styled.Gutter, rows[max(len(rows)-2, 0):])
	})
}

// plainTitles drops the stars from the titles that OpenAI and Gemini give the parts of their reasoning.
func plainTitles(reasoning string) string {
	lines := strings.Split(reasoning, "\n")
	for i, line := range lines {
		if title, starts := strings.CutPrefix(line, "**"); starts && strings.HasSuffix(title, "**") {
			lines[i] = strings.TrimSuffix(title, "**") + ":"
		}
	}
	return strings.Join(lines, "\n")
}

// inBrowser reports whether an entry is a delivery that the browser shows.
func inBrowser(e *transcript.Entry) bool {
	return e.Kind == transcript.DeliveryEntry && e.Channel == transcript.WebChannel
}

func deliveryBlocks(e *transcript.Entry) []*styled.Block {
	bar := styled.New("┃ ", styled.Magenta)
	title := styled.Join(bar).Add("Delivery", styled.Magenta.Bold(true)).Add(" · "+styled.Inline(e.Channel), styled.Dim)
	if e.Destination != "" {
		title = title.Add(" · to "+styled.Inline(e.Destination), styled.Dim)
	}
	if from := view.Origin(e.Source); from != "" {
		title = title.Add(" · "+from, styled.Dim)
	}
	blocks := append([]*styled.Block{styled.OneRow(title)}, markdown.Blocks(e.Text, bar)...)
	blocks = append(blocks, styled.FileList(e.Files, bar))
	if inBrowser(e) {
		blocks = append(blocks, viewInBrowser(bar))
	}
	return blocks
}

// entryText returns the text that copying one entry gives.
func entryText(e *transcript.Entry) string {
	card := view.CardOf(e)
	return cmp.Or(e.Text, card.Diff, card.Text(), card.Subject, e.Reasoning)
}

// Text returns the whole conversation as plain text, with the marks that it has on the screen.
func (v *View) Text() string {
	v.LoadEarlier()
	var parts []string
	for _, e := range v.fold.Entries {
		text := e.Text
		switch card := view.CardOf(e); {
		case e.Kind == transcript.UserEntry:
			text = "› " + text
		case card.ByUser:
			text = card.Text()
		case e.Kind == transcript.ToolEntry:
			text = StateMark(card.State).String() + card.Name("/") + " " + card.Subject + "\n" + cmp.Or(card.Diff, card.Text())
		}
		for _, file := range e.Files {
			text += "\n▪ " + file.Name
		}
		if text := strings.Trim(text, "\n"); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}
