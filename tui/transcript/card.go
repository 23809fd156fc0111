package transcript

import (
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/diff"
	"agent/tui/styled"
)

// How many lines a closed card shows.
const (
	outputLines      = 4
	diffLines        = 8
	userCommandLines = 50
)

var cardMargin = styled.New("  │ ", styled.Dim)

// cardBlocks shows a call: its heading and, below that, the body that package view has chosen.
func cardBlocks(e *transcript.Entry, open bool) []*styled.Block {
	card := view.CardOf(e)
	if card.ByUser {
		return userCommandBlocks(card.State, card.Text(), open)
	}
	blocks := []*styled.Block{cardHeading(card)}
	output, changes := styled.Listing{Margin: cardMargin, Style: styled.Dim}, diff.Listing{Margin: cardMargin}
	if card.IsError() {
		output.Style, output.Words = styled.Red, true
	}
	body, text := card.Body(open)
	switch body {
	case view.NoBody:
	case view.ChecklistBody:
		blocks = append(blocks, checklist(card.Todos(), text))
	case view.ProgressBody:
		blocks = append(blocks, styled.OneRow(styled.Join(cardMargin).Add(styled.Inline(text), styled.Dim)))
	case view.FullBody:
		const fitsInHeading = 32
		if len(card.Subject) <= fitsInHeading && !strings.Contains(card.Subject, "\n") {
			blocks[0].Of(card.Subject)
		} else { // The heading may have clipped the subject, so it is repeated in full.
			blocks = append(blocks, styled.Listing{Margin: cardMargin, Exact: true}.Blocks(card.Subject)...)
		}
		blocks = append(blocks, changes.Blocks(card.Hunks)...)
		blocks = append(blocks, output.Blocks(text)...)
	case view.AnswerBody:
		blocks = append(blocks, firstRows(text, styled.Plain))
	case view.DiffBody:
		blocks = append(blocks, changes.Preview(text, diffLines))
	case view.TailBody:
		blocks = append(blocks, lastLines(text))
	case view.HeadBody, view.MediaBody:
		if text != "" {
			blocks = append(blocks, firstRows(text, output.Style))
		}
	}
	if body == view.FullBody || body == view.MediaBody {
		blocks = append(blocks, styled.FileList(e.Files, cardMargin))
		if card.HasMedia() {
			blocks = append(blocks, viewInBrowser(cardMargin))
		}
	}
	return blocks
}

func cardHeading(card view.Card) *styled.Block {
	summary := cardSummary(card)
	return styled.NewBlock(func(width int) []styled.Line {
		row := StateMark(card.State).Add(styled.Inline(card.Name("/")), styled.Bold)
		if card.Subject != "" {
			row = row.Add(" "+styled.Inline(strings.ReplaceAll(styled.Head(card.Subject, styled.Glimpse), "\n", " ↵ ")), styled.Plain)
		}
		if len(summary) == 0 {
			return []styled.Line{row.Clip(width)}
		}
		summary := styled.Join(styled.New(" · ", styled.Dim), summary)
		return []styled.Line{styled.Join(row.Clip(max(width-summary.Width(), width/2)), summary).Clip(width)}
	})
}

func cardSummary(card view.Card) styled.Line {
	switch summary := card.Summary(); {
	case summary.Changes:
		return diff.Summary(card.Hunks)
	case summary.Warning:
		return styled.New(styled.Inline(summary.Text), styled.Yellow)
	default:
		return styled.New(styled.Inline(summary.Text), styled.Dim)
	}
}

// StateMark returns the symbol for the state of a call, followed by a space.
func StateMark(state transcript.State) styled.Line {
	switch state {
	case transcript.CallOK:
		return styled.New("✓ ", styled.Green)
	case transcript.CallFailed:
		return styled.New("✗ ", styled.Red)
	case transcript.CallRunning:
		return styled.New("● ", styled.Cyan)
	case transcript.CallWaiting:
		return styled.New("? ", styled.Yellow.Bold(true))
	case transcript.CallPending:
		return styled.New("○ ", styled.Dim)
	default:
		return styled.New("⊘ ", styled.Yellow)
	}
}

// lastLines shows the end of a command's output, which is usually where it says how it went.
func lastLines(output string) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		var rows []styled.Line
		hidden := strings.Count(output, "\n") + 1 - outputLines
		if hidden > 1 {
			rows = append(rows, linesAbove(hidden))
		} else {
			hidden = 0 // one line takes no more room than a note about it
		}
		for line := range strings.Lines(output) {
			hidden--
			if hidden < 0 {
				rows = append(rows, styled.New(styled.Head(line, styled.Glimpse), styled.Dim).Clip(width-cardMargin.Width()))
			}
		}
		return styled.Hang(cardMargin, cardMargin, rows)
	})
}

func firstRows(text string, style tcell.Style) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		rows := styled.New(styled.Head(text, styled.Glimpse), style).Wrap(width - cardMargin.Width())
		if len(rows) > outputLines+1 {
			rows = append(rows[:outputLines], styled.New("…", styled.Dim))
		}
		return styled.Hang(cardMargin, cardMargin, rows)
	})
}

// userCommandBlocks shows a command that the user ran. The entry above it has the
// command, so this shows only the output and how the command ended.
func userCommandBlocks(state transcript.State, output string, open bool) []*styled.Block {
	var blocks []*styled.Block
	if hidden := strings.Count(output, "\n") + 1 - userCommandLines; hidden > 1 && !open {
		output = strings.SplitAfterN(output, "\n", hidden+1)[hidden]
		blocks = append(blocks, styled.OneRow(styled.Join(cardMargin, linesAbove(hidden))))
	}
	blocks = append(blocks, styled.Listing{Margin: cardMargin}.Blocks(output)...)
	if state == transcript.CallOK && output != "" {
		return blocks
	}
	return append(blocks, styled.OneRow(styled.Join(styled.Gutter, StateMark(state)).Add(view.StateWord(state), styled.Dim)))
}

func linesAbove(n int) styled.Line {
	return styled.New("… "+english.Plural(n, "line", "lines")+" above", styled.Dim.Italic(true))
}

// checklist shows each item with a mark for its status, followed by any remarks.
func checklist(items []transcript.Todo, remarks string) *styled.Block {
	return styled.NewBlock(func(width int) (rows []styled.Line) {
		add := func(mark styled.Line, text string, style tcell.Style) {
			wrapped := styled.New(styled.Inline(text), style).Wrap(width - cardMargin.Width() - styled.Gutter.Width())
			rows = append(rows, styled.Hang(styled.Join(cardMargin, mark), styled.Join(cardMargin, styled.Gutter), wrapped)...)
		}
		for _, item := range items {
			switch item.Status {
			case transcript.TodoCompleted:
				add(styled.New("✓ ", styled.Green), item.Text, styled.Dim)
			case transcript.TodoInProgress:
				add(styled.New("▸ ", styled.Cyan), item.Text, styled.Bold)
			default:
				add(styled.New("○ ", styled.Dim), item.Text, styled.Plain)
			}
		}
		for line := range strings.Lines(remarks) {
			add(nil, line, styled.Dim)
		}
		return rows
	})
}
