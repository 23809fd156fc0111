package tui

import (
	"slices"

	"agent/tui/styled"
)

// place is a row of a pager. Since no row has a number in the whole, moving
// costs only the rows that are passed.
type place struct{ item, block, row int }

// pager moves through items that are laid out on demand.
type pager struct {
	items  int
	blocks func(item int) []*styled.Block
	width  int
}

// placedRow is a row and where it is from.
type placedRow struct {
	styled.Line
	place
}

func holds(rows []placedRow, at place) bool {
	return slices.ContainsFunc(rows, func(row placedRow) bool { return row.place == at })
}

func (p pager) end() place { return place{item: p.items} }

// read returns up to n rows from at on, and the place of the row after them.
func (p pager) read(at place, n int) ([]placedRow, place) {
	var read []placedRow
	for ; at.item < p.items; at = (place{item: at.item + 1}) {
		for blocks := p.blocks(at.item); at.block < len(blocks); at.block, at.row = at.block+1, 0 {
			for rows := blocks[at.block].Rows(p.width); at.row < len(rows); at.row++ {
				if len(read) >= n {
					return read, at
				}
				read = append(read, placedRow{rows[at.row], at})
			}
		}
	}
	return read, p.end()
}

// back returns the place n rows before at, or the start.
func (p pager) back(at place, n int) place {
	for n > 0 {
		switch {
		case at.row > 0:
			step := min(n, at.row)
			at.row, n = at.row-step, n-step
		case at.block > 0:
			if blocks := p.blocks(at.item); at.block > len(blocks) {
				at.block = len(blocks)
			} else {
				at.block--
				at.row = len(blocks[at.block].Rows(p.width))
			}
		case at.item > 0:
			at.item--
			at.block = len(p.blocks(at.item))
		default:
			return at
		}
	}
	return at
}

// move returns the place n rows after at or, if n is negative, before it.
func (p pager) move(at place, n int) place {
	if n < 0 {
		return p.back(at, -n)
	}
	_, at = p.read(at, n)
	return at
}

// view returns height rows from top on or, if fewer are left, the last ones. It
// says whether more follow.
func (p pager) view(top place, height int) (rows []placedRow, more bool) {
	rows, next := p.read(top, height)
	if len(rows) < height {
		rows, next = p.read(p.back(p.end(), height), height)
	}
	return rows, next != p.end()
}
