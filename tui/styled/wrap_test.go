package styled

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent/internal/property"
)

func texts(rows []Line) []string {
	var all []string
	for _, row := range rows {
		all = append(all, row.String())
	}
	return all
}

func TestLayout(t *testing.T) {
	clip := func(l Line, width int) []Line { return []Line{l.Clip(width)} }
	for _, test := range []struct {
		layOut func(Line, int) []Line
		text   string
		want   []string
	}{
		{Line.Wrap, "", []string{""}},
		{Line.Wrap, "one two   three", []string{"one two", "three"}},
		{Line.Wrap, "a\n\n b", []string{"a", "", " b"}},
		{Line.Wrap, "a unbreakable", []string{"a", "unbreak", "able"}},
		{Line.Wrap, "a 漢字漢字", []string{"a 漢字", "漢字"}},
		{Line.Break, "a\tb  cd", []string{"a   b  ", "cd"}},
		{Line.Break, "123456👩‍👩‍👧", []string{"123456", "👩‍👩‍👧"}},
		{Line.Break, "\x1b[0m\r\a", []string{"␛[0m␍␇"}},
		{clip, "1234567", []string{"1234567"}},
		{clip, "12345678", []string{"123456…"}},
		{clip, "漢字漢字", []string{"漢字漢…"}},
	} {
		if got := texts(test.layOut(New(test.text, Plain), 7)); !slices.Equal(got, test.want) {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestWrappingFitsAndLosesOnlySpaces(t *testing.T) {
	glyphs := rapid.SampledFrom([]string{"a", "bc", " ", "\n", "\t", "漢", "👩‍👩‍👧", "e\u0301", "\x1b", "\xff"})
	property.Check(t, func(t *rapid.T) {
		var line Line
		for _, glyph := range rapid.SliceOf(glyphs).Draw(t, "glyphs") {
			line = line.Add(glyph, Plain)
		}
		width := rapid.IntRange(TabWidth, 20).Draw(t, "width")
		rows := line.Wrap(width)
		for _, row := range rows {
			if row.Width() > width {
				t.Fatalf("%q is too wide", row)
			}
		}
		solid := func(text string) string { return strings.Join(strings.Fields(text), "") }
		if got := strings.Join(texts(rows), ""); solid(got) != solid(line.String()) {
			t.Fatalf("%q became %q", line, got)
		}
	})
}

func TestAListingKeepsALinesStyleAndMarksAcrossBlocks(t *testing.T) {
	listing := Listing{Margin: Spaces(1), Wrapped: New(">", Plain), Style: Bold}
	text := "-a\n+" + strings.Repeat("é", 3*blockSize) + "\n-b\n"
	var rebuilt string
	for _, block := range listing.Blocks(text) {
		for _, row := range block.Rows(40) {
			if row[1].style != Bold {
				t.Fatalf("%q has the wrong style", row)
			}
			rebuilt += strings.NewReplacer(" ", "\n", ">", "").Replace(row.String())
		}
	}
	if rebuilt[1:]+"\n" != text {
		t.Error("the rows do not add up to the text")
	}
}
