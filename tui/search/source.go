// Package search finds text in a transcript or a page, and highlights the matches.
//
// A Sheet draws a Source with the query below it. It counts matches in the text
// that the source's blocks were made from, so only the rows in view are ever laid
// out. Text is the Source for a fixed page, and the transcript is the other.
package search

import (
	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// Source is a scrolling view that can be searched. It is made of parts, whose
// IDs sort in the order in which the parts are shown.
type Source interface {
	Draw(screen tcell.Screen, at styled.Area, focused bool)
	// Resize sets the area without drawing.
	Resize(at styled.Area)
	Scroll(n int)
	Page(direction int)
	ToStart()
	ToEnd()
	// Visible returns the rows in view.
	Visible() []styled.PlacedRow
	// Reveal scrolls to a row, unless that row is in view already.
	Reveal(styled.Place)

	// BeginSearch returns the part where a search starts, the direction in which
	// it goes, and a function that scrolls the view back to where it is now.
	BeginSearch() (id string, direction int, restore func())
	// Parts calls visit for each part, with a revision that changes when its text does.
	Parts(visit func(id string, revision any, text func() string))
	// Version changes when any part does.
	Version() any
	// Expand opens whatever hides a part's nth match, until collapse is called.
	Expand(query, id string, nth int) (collapse func())
	// Locate returns the block where a part starts, and the index of its nth
	// match among those of its matches that are not hidden.
	Locate(query, id string, nth int) (p styled.Pager, start styled.Place, index int)
}
