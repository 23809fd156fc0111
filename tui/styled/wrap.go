package styled

import "math"

// TabWidth is the distance between tab stops.
const TabWidth = 4

// cell is one glyph of a Line, identified by its span and its offsets in that span.
type cell struct {
	span, from, to int
	width          int
	first          byte
}

// Wrap makes rows of at most width columns, breaking between words where it
// can. There is always at least one row.
func (l Line) Wrap(width int) []Line { return l.rows(width, true) }

// Break is Wrap for text in which spaces matter, such as code. It keeps them all and fills each row to its end.
func (l Line) Break(width int) []Line { return l.rows(width, false) }

// Lines breaks at line feeds alone.
func (l Line) Lines() []Line { return l.Break(math.MaxInt) }

// Clip returns the first row, which ends in an ellipsis if there is more.
func (l Line) Clip(width int) Line {
	rows := l.Break(width)
	if len(rows) == 1 && rows[0].Width() <= width {
		return rows[0]
	}
	if width < 2 {
		return New("…", Dim)
	}
	return rows[0].Break(width - 1)[0].Add("…", Dim)
}

// Hang puts first before the first row and rest before each of the others.
func Hang(first, rest Line, rows []Line) []Line {
	hung := make([]Line, len(rows))
	for i, row := range rows {
		hung[i], first = Join(first, row), rest
	}
	return hung
}

func (l Line) rows(width int, words bool) []Line {
	var rows []Line
	cells := l.cells()
	for {
		end, next := fit(cells, width, words)
		rows = append(rows, l.row(cells[:end]))
		if next == len(cells) {
			return rows
		}
		cells = cells[next:]
	}
}

func (l Line) cells() []cell {
	size := 0
	for _, s := range l {
		size += len(s.text)
	}
	cells := make([]cell, 0, size)
	column := 0
	for i, s := range l {
		for at := 0; at < len(s.text); {
			glyph, width := Glyph(s.text[at:])
			switch glyph {
			case "\t":
				width = TabWidth - column%TabWidth
			case "\n":
				column = 0
			}
			cells = append(cells, cell{i, at, at + len(glyph), width, glyph[0]})
			at, column = at+len(glyph), column+width
		}
	}
	return cells
}

// fit says where the first row of cells ends and where the next begins. It
// takes at least one cell, however narrow the row.
func fit(cells []cell, width int, words bool) (end, next int) {
	used, gap := 0, 0
	for i, c := range cells {
		if c.first == '\n' {
			return i, i + 1
		}
		// Writing systems with wide glyphs, such as Chinese, have no spaces and may break anywhere.
		if words && i > 0 && (c.first == ' ' || c.width > 1 || cells[i-1].first == ' ') {
			gap = i
		}
		used += c.width
		if used <= width || i == 0 {
			continue
		}
		if gap == 0 {
			return i, i
		}
		for end = gap; end > 0 && cells[end-1].first == ' '; {
			end--
		}
		for next = gap; next < len(cells) && cells[next].first == ' '; {
			next++
		}
		return end, next
	}
	return len(cells), len(cells)
}

func (l Line) row(cells []cell) Line {
	var row Line
	for len(cells) > 0 {
		c, n := cells[0], 1
		text := "    "[:min(c.width, TabWidth)]
		if c.first != '\t' {
			for n < len(cells) && cells[n].span == c.span && cells[n].first != '\t' {
				n++
			}
			text = l[c.span].text[c.from:cells[n-1].to]
		}
		row, cells = append(row, span{text, l[c.span].style}), cells[n:]
	}
	return row
}
