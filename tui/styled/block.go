package styled

import "slices"

// Block is a piece of text that is small enough to lay out within a frame. Text
// of any size is a list of blocks, of which only those in view are laid out.
type Block struct {
	layOut func(width int) []Line
	width  int
	rows   []Line
	source string
}

// NewBlock returns a block that calls layOut when it is first needed at a width.
func NewBlock(layOut func(width int) []Line) *Block {
	return &Block{layOut: layOut}
}

// Rows returns the block laid out. The caller must not change the rows.
func (b *Block) Rows(width int) []Line {
	width = max(width, 1)
	if width != b.width {
		b.width, b.rows = width, b.layOut(width)
	}
	return b.rows
}

// Forget frees the rows, which take many times the memory of their text.
func (b *Block) Forget() { b.width, b.rows = 0, nil }

// Of records the text that the block shows, and returns the block.
func (b *Block) Of(source string) *Block {
	b.source = source
	return b
}

// Source returns the text given to Of, so that a search can skip the block without laying it out.
func (b *Block) Source() string { return b.source }

// Place identifies a row of a Pager: an item, a block of that item, and a row of
// that block. Rows are not numbered from the top, since that would mean laying
// all of them out.
type Place struct{ Item, Block, Row int }

// PlacedRow is a row together with its place.
type PlacedRow struct {
	Line
	Place
}

// Holds reports whether one of rows is at the given place.
func Holds(rows []PlacedRow, at Place) bool {
	return slices.ContainsFunc(rows, func(row PlacedRow) bool { return row.Place == at })
}

// Pager moves through a list of items, and lays out only the blocks that it passes.
type Pager struct {
	Items  int
	Blocks func(item int) []*Block
	Width  int
}

// End is the place after the last row.
func (p Pager) End() Place { return Place{Item: p.Items} }

// Read returns up to n rows starting at a place, and the place of the row after them.
func (p Pager) Read(at Place, n int) ([]PlacedRow, Place) {
	var read []PlacedRow
	for ; at.Item < p.Items; at = (Place{Item: at.Item + 1}) {
		for blocks := p.Blocks(at.Item); at.Block < len(blocks); at.Block, at.Row = at.Block+1, 0 {
			for rows := blocks[at.Block].Rows(p.Width); at.Row < len(rows); at.Row++ {
				if len(read) >= n {
					return read, at
				}
				read = append(read, PlacedRow{rows[at.Row], at})
			}
		}
	}
	return read, p.End()
}

// Back returns the place n rows before at, or the start if there are fewer.
func (p Pager) Back(at Place, n int) Place {
	for n > 0 {
		switch {
		case at.Row > 0:
			step := min(n, at.Row)
			at.Row, n = at.Row-step, n-step
		case at.Block > 0:
			if blocks := p.Blocks(at.Item); at.Block > len(blocks) {
				at.Block = len(blocks)
			} else {
				at.Block--
				at.Row = len(blocks[at.Block].Rows(p.Width))
			}
		case at.Item > 0:
			at.Item--
			at.Block = len(p.Blocks(at.Item))
		default:
			return at
		}
	}
	return at
}

// Move returns the place n rows after at or, if n is negative, before it.
func (p Pager) Move(at Place, n int) Place {
	if n < 0 {
		return p.Back(at, -n)
	}
	_, at = p.Read(at, n)
	return at
}

// View returns height rows starting at top or, if fewer are left, the last
// height rows. It reports whether more rows follow.
func (p Pager) View(top Place, height int) (rows []PlacedRow, more bool) {
	rows, next := p.Read(top, height)
	if len(rows) < height {
		rows, next = p.Read(p.Back(p.End(), height), height)
	}
	return rows, next != p.End()
}
