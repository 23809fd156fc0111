package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// How many lines a closed card shows.
const (
	outputLines = 4
	diffLines   = 8
	ownLines    = 50 // of a command that the user ran
)

var cardMargin = styled.New("  │ ", styled.Dim)

// cardBlocks is a call's heading and, below it, a little or all of what came of it.
func cardBlocks(e *transcript.Entry, open bool) []*styled.Block {
	card := e.Card
	output := cardOutput(card)
	if card.ByUser {
		return ownCommandBlocks(card.State, output, open)
	}
	blocks := []*styled.Block{cardHeading(card, summary(e, output))}
	listing := styled.Listing{Margin: cardMargin, Style: styled.Dim}
	if card.State == transcript.CallFailed && card.Tool != "shell" {
		listing.Style, listing.Words = styled.Red, true
	}
	diff := transcript.Hunks(card.Diff)
	switch {
	case card.Tool == "todo" && card.State == transcript.CallOK:
		return append(blocks, checklist(output))
	case card.Task != "" && card.State == transcript.CallRunning:
		return append(blocks, oneRow(styled.Join(cardMargin).Add(inline(card.Progress), styled.Dim)))
	case open:
		whole := wholeSubject(card.Subject)
		if whole == nil {
			blocks[0].Of(card.Subject)
		}
		blocks = append(blocks, whole...)
		blocks = append(blocks, diffListing{margin: cardMargin}.blocks(diff)...)
		blocks = append(blocks, listing.Blocks(output)...)
		return append(blocks, mediaBlocks(e)...)
	case card.Answer != "":
		return append(blocks, firstRows(card.Answer, styled.Plain))
	case diff != "":
		return append(blocks, shortDiff(diff))
	case hasMedia(e):
		if words := withoutFileNotes(output); words != "" {
			blocks = append(blocks, firstRows(words, listing.Style))
		}
		return append(blocks, mediaBlocks(e)...)
	case output == "" || card.State == transcript.CallDenied:
		return blocks
	case card.Tool == "shell", card.Tool == "job" && card.State == transcript.CallOK:
		return append(blocks, lastLines(output))
	case card.State != transcript.CallOK, strings.HasPrefix(card.Tool, transcript.MCPPrefix):
		return append(blocks, firstRows(output, listing.Style))
	default:
		return blocks
	}
}

func cardHeading(card transcript.Card, summary styled.Line) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		row := stateMark(card.State).Add(inline(toolName(card.Tool)), styled.Bold)
		if card.Subject != "" {
			row = row.Add(" "+inline(strings.ReplaceAll(styled.Head(card.Subject, glimpse), "\n", " ↵ ")), styled.Plain)
		}
		if len(summary) == 0 {
			return []styled.Line{row.Clip(width)}
		}
		summary := styled.Join(styled.New(" · ", styled.Dim), summary)
		return []styled.Line{styled.Join(row.Clip(max(width-summary.Width(), width/2)), summary).Clip(width)}
	})
}

// wholeSubject repeats a subject that the heading may have clipped.
func wholeSubject(subject string) []*styled.Block {
	const surelyShown = 32
	if len(subject) <= surelyShown && !strings.Contains(subject, "\n") {
		return nil
	}
	return styled.Listing{Margin: cardMargin, Exact: true}.Blocks(subject)
}

func stateMark(state transcript.State) styled.Line {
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

// lastLines shows the end of a command's output, where its verdict is.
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
			if hidden--; hidden < 0 {
				rows = append(rows, styled.New(styled.Head(line, glimpse), styled.Dim).Clip(width-cardMargin.Width()))
			}
		}
		return styled.Hang(cardMargin, cardMargin, rows)
	})
}

func firstRows(text string, style tcell.Style) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		rows := styled.New(styled.Head(text, glimpse), style).Wrap(width - cardMargin.Width())
		if len(rows) > outputLines+1 {
			rows = append(rows[:outputLines], styled.New("…", styled.Dim))
		}
		return styled.Hang(cardMargin, cardMargin, rows)
	})
}
