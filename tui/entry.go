package tui

import (
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// entryBlocks is how an entry looks. Each call is cheap, however large the entry.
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
		return []*styled.Block{heading(e.Text)}
	case transcript.SummaryEntry:
		return append([]*styled.Block{heading("Summary of earlier context")}, prose(e.Text, gutter)...)
	case transcript.ErrorEntry:
		return marked("✗ ", styled.Red, e.Text, styled.Red)
	default:
		return marked("· ", styled.Yellow, e.Text, styled.Yellow)
	}
}

func userBlocks(e *transcript.Entry) []*styled.Block {
	blocks := marked("› ", styled.Cyan.Bold(true), strings.TrimRight(e.Text, " \r\n"), styled.Bold)
	if len(blocks) == 0 {
		blocks = marked("› ", styled.Cyan.Bold(true), english.Plural(len(e.Files), "file", "files"), styled.Dim)
	}
	blocks = append(blocks, fileList(e.Files, gutter))
	if from := origin(e.Source); from != "" {
		blocks = append(blocks, oneRow(styled.Join(gutter, styled.New(from, styled.Dim))))
	}
	return blocks
}

// origin marks what did not come from this terminal.
func origin(source transcript.Source) string {
	switch source {
	case transcript.FromScript:
		return "from a script"
	case transcript.FromBrowser:
		return "from the browser"
	case transcript.FromCallback:
		return "from the site"
	case transcript.FromVisitor:
		return "from the visitor"
	default:
		return ""
	}
}

func replyBlocks(e *transcript.Entry, open bool) []*styled.Block {
	blocks := []*styled.Block{thought(e.Reasoning, false)}
	if open {
		blocks = marked("∴ ", styled.Dim, plainTitles(strings.TrimSpace(e.Reasoning)), styled.Dim.Italic(true))
	}
	blocks = append(blocks, prose(e.Text, gutter)...)
	if e.Interrupted {
		blocks = append(blocks, oneRow(styled.Join(gutter, styled.New("… interrupted", styled.Dim))))
	}
	return blocks
}

// thought shows reasoning by its first row or, while it goes on, by its last two.
func thought(reasoning string, ongoing bool) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		reasoning := strings.TrimSpace(reasoning)
		if reasoning == "" {
			return nil
		}
		mark, style := styled.New("∴ ", styled.Dim), styled.Dim.Italic(true)
		if !ongoing {
			return []styled.Line{styled.Join(mark, styled.New(inline(plainTitles(styled.Head(reasoning, glimpse))), style)).Clip(width)}
		}
		// The start moves in steps, so that rows do not break anew with each word.
		recent := styled.Tail(reasoning, glimpse+len(reasoning)%glimpse)
		rows := styled.New(transcript.Line(plainTitles(recent)), style).Wrap(width - 2)
		return styled.Hang(mark, gutter, rows[max(len(rows)-2, 0):])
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

func inBrowser(e *transcript.Entry) bool {
	return e.Kind == transcript.DeliveryEntry && e.Channel == transcript.WebChannel
}

func deliveryBlocks(e *transcript.Entry) []*styled.Block {
	bar := styled.New("┃ ", styled.Magenta)
	title := styled.Join(bar).Add("Delivery", styled.Magenta.Bold(true)).Add(" · "+inline(e.Channel), styled.Dim)
	if e.Destination != "" {
		title = title.Add(" · to "+inline(e.Destination), styled.Dim)
	}
	if from := origin(e.Source); from != "" {
		title = title.Add(" · "+from, styled.Dim)
	}
	blocks := append([]*styled.Block{oneRow(title)}, prose(e.Text, bar)...)
	blocks = append(blocks, fileList(e.Files, bar))
	if inBrowser(e) {
		blocks = append(blocks, oneRow(styled.Join(bar).Add("Ctrl+O to view", styled.Magenta)))
	}
	return blocks
}

// fileList gives each file's name, type and size, in columns where they fit.
func fileList(files []transcript.File, margin styled.Line) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		names, widest := make([]styled.Line, len(files)), 0
		for i, file := range files {
			names[i] = styled.New("▪ ", styled.Dim).Add(exactLine(file.Name), styled.Bold)
			widest = max(widest, names[i].Width())
		}
		var rows []styled.Line
		for i, file := range files {
			row := styled.Join(names[i], styled.Spaces(widest-names[i].Width()+2))
			row = row.Add(inline(file.MediaType)+" · "+media.Size(file.Size), styled.Dim)
			rows = append(rows, row.Wrap(width-margin.Width())...)
		}
		return styled.Hang(margin, margin, rows)
	}).Of(fileNames(files))
}

func fileNames(files []transcript.File) (names string) {
	for _, file := range files {
		names += file.Name + "\n"
	}
	return names
}
