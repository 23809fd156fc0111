package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/markdown"
	"agent/tui/styled"
)

// glimpse is more bytes than a few rows can show, and few enough to lay out at once.
const glimpse = 2 << 10

// gutter is the margin in which an entry has its mark.
var gutter = styled.Spaces(2)

func heading(text string) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		return []styled.Line{titledRule(styled.New(inline(text), styled.Bold), width)}
	})
}

func titledRule(title styled.Line, width int) styled.Line {
	row := styled.Join(styled.Rule(1), styled.Spaces(1), title.Clip(width-3), styled.Spaces(1))
	return styled.Join(row, styled.Rule(width-row.Width()))
}

func prose(text string, margin styled.Line) []*styled.Block {
	document := markdown.Document{Margin: margin}
	return document.Blocks(text)
}

// marked is plain text with a mark in the gutter.
func marked(mark string, markStyle tcell.Style, text string, style tcell.Style) []*styled.Block {
	return styled.Listing{First: styled.New(mark, markStyle), Margin: gutter, Style: style, Words: true}.Blocks(text)
}

// inline is the start of text, for a place that has one row.
func inline(text string) string { return transcript.Line(styled.Head(text, glimpse)) }

// exactLine is all of text, with nothing invisible and no line break.
func exactLine(text string) string { return strings.ReplaceAll(styled.Reveal(text), "\n", "␊") }

func oneRow(row styled.Line) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line { return []styled.Line{row.Clip(width)} })
}

func blankRow() *styled.Block { return oneRow(nil) }
func noRows() *styled.Block   { return styled.NewBlock(func(int) []styled.Line { return nil }) }

func paragraph(text string) []*styled.Block { return marked("  ", styled.Plain, text, styled.Plain) }
