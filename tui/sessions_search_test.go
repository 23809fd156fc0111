package tui

import (
	"testing"

	"github.com/gdamore/tcell/v2"
)

func TestThePickerFindsASessionByWhatWasSaidInIt(t *testing.T) {
	u := startTUI(t, says("Apples and Quinces."), says("Pears."))
	u.Asks("first fruit", "Apples and Quinces.")
	u.StartsAnew()
	u.Asks("second fruit", "Pears.")
	u.Submit("/sessions")
	u.Sees("Type to search titles and contents")
	u.Type("quinces!")
	u.Sees("Nothing matches.")
	u.Press(tcell.KeyBackspace2)
	u.Sees("❯ first fruit", "· Apples and Quinces.")
	u.SeesNo("(current)")
	u.Press(tcell.KeyEnter)
	u.SeesNo("Enter to open")
	u.Sees("Apples and Quinces.", idleHint)
}
