package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/tui/styled"
)

// showContext runs /context. It may have to wait for MCP servers that are starting.
func (e *Env) showContext() {
	e.Scope.Await("Measuring the context", func(ctx context.Context) (func(), error) {
		use, err := session.Call(ctx, e.Session, session.ReadContext{})
		return func() { e.Sheets.View("Context", contextBlocks(use)) }, err
	})
}

func contextBlocks(use session.ContextUse) []*styled.Block {
	window := max(use.Window, 1)
	// The percentage is rounded as in the status line.
	total := fmt.Sprintf("%s of %s tokens · %d%%", withCommas(use.Tokens), withCommas(window), max(100*use.Tokens/window, 1))
	blocks := append(styled.Marked("  ", styled.Plain, total, styled.Bold), styled.BlankRow())
	for _, part := range use.Parts {
		blocks = append(blocks, contextRow(part.Name, part.Tokens, window, styled.Plain, styled.Cyan))
		for _, inner := range part.Parts {
			blocks = append(blocks, contextRow("  "+styled.Inline(inner.Name), inner.Tokens, window, styled.Dim, styled.Dim))
		}
	}
	blocks = append(blocks, contextRow("Free", max(window-use.Tokens, 0), window, styled.Plain, styled.Dim), styled.BlankRow())
	note := "These are estimates, until the model has replied."
	if use.Recorded {
		note = "The total is as of the last reply or compaction. Its split is an estimate."
	}
	note += fmt.Sprintf(" The conversation is compacted at %s tokens, or by /compact [FOCUS].", withCommas(use.CompactsAt))
	return append(blocks, styled.Marked("  ", styled.Plain, note, styled.Dim)...)
}

// contextRow has a name, its tokens, and its share of the window as a number and, if there is room, as a bar.
func contextRow(name string, tokens, window int, style, barStyle tcell.Style) *styled.Block {
	const longestName, longestBar = 36, 24
	numbers := fmt.Sprintf("%10s %5.1f%%  ", withCommas(tokens), 100*float64(tokens)/float64(window))
	return styled.NewBlock(func(width int) []styled.Line {
		column := max(min(width-len(numbers)-2, longestName), 1)
		names := styled.New(name, style).Break(column)
		for i, row := range names {
			names[i] = styled.Join(styled.Spaces(2), row, styled.Spaces(column-row.Width()))
		}
		bar := max(min(width-len(numbers)-2-column, longestBar), 0) * min(tokens, window) / window
		last := len(names) - 1
		names[last] = names[last].Add(numbers, style).Add(strings.Repeat("█", bar), barStyle).Clip(width)
		return names
	})
}

func withCommas(n int) string { return humanize.Comma(int64(n)) }
