package styled

import "github.com/gdamore/tcell/v2"

// The styles use the terminal's own palette and never its black or white, so
// they suit a light theme as well as a dark one. Nothing is said by colour
// alone: the text always says it too.
var (
	Plain   = tcell.StyleDefault
	Bold    = Plain.Bold(true)
	Dim     = Plain.Dim(true)
	Red     = Plain.Foreground(tcell.PaletteColor(1))
	Green   = Plain.Foreground(tcell.PaletteColor(2))
	Yellow  = Plain.Foreground(tcell.PaletteColor(3))
	Magenta = Plain.Foreground(tcell.PaletteColor(5))
	Cyan    = Plain.Foreground(tcell.PaletteColor(6))
	// Blue is the palette's bright blue, since the normal one is unreadable on many dark themes.
	Blue = Plain.Foreground(tcell.PaletteColor(12))
)
