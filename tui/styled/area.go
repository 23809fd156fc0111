package styled

import "github.com/gdamore/tcell/v2"

// Area is a band of the screen's rows. It always starts at the left edge.
type Area struct{ Y, Width, Height int }

// Contains reports whether the screen's row y is in the area.
func (a Area) Contains(y int) bool { return a.Y <= y && y < a.Y+a.Height }

// DrawRows draws rows one below another, starting at x, y.
func DrawRows(screen tcell.Screen, x, y, width int, rows []Line) {
	for i, row := range rows {
		row.Draw(screen, x, y+i, width)
	}
}

// DrawRight draws a row so that it ends one column before the right edge.
func DrawRight(screen tcell.Screen, y, width int, row Line) {
	indent := max(width-row.Width()-1, 0)
	row.Draw(screen, indent, y, width-indent)
}
