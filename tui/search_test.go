package tui

import (
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"
)

func TestSearchGoesThroughRepliesAndClosedCards(t *testing.T) {
	u := startTUI(t, calls("read", args{"path": "a.txt"}), says("A NEEDLE first.\n\n"+numbered(80)+"\nA needle last.\n\n"+numbered(30)))
	u.WriteFile("a.txt", numbered(60)+"the Needle in a card\n")
	u.Submit("go")
	u.Sees("line 30", idleHint)
	u.Type("draft")
	u.Press(tcell.KeyCtrlS)
	u.Type("needle")
	u.Sees("/ needle", "3 of 3", "A needle last.")
	u.Press(tcell.KeyEnter)
	u.Sees("2 of 3", "A NEEDLE first.")
	u.Press(tcell.KeyUp)
	u.Sees("1 of 3", "the Needle in a card")
	u.Press(tcell.KeyDown)
	u.Sees("2 of 3")
	u.SeesNo("in a card")
	u.Type("x")
	u.Sees("No matches", "line 30")
	u.Press(tcell.KeyBackspace2, tcell.KeyDown)
	u.Sees("1 of 3")
	u.Press(tcell.KeyEsc)
	u.Sees("the Needle in a card", "› draft")
	u.HasDraft("draft")
}

func TestSearchKeepsItsKeysFromAnApproval(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, runs("echo hay")), says("Ran."))
	u.Submit("find hay")
	u.Sees("Working")
	u.Submit("/search HAY")
	u.Sees("1 of 1")
	close(gate)
	u.Sees("Tab to answer", "1 of 2")
	u.Press(tcell.KeyRight, tcell.KeyEnter)
	u.Sees("2 of 2")
	u.Decided()
	u.Press(tcell.KeyEsc)
	u.Allow("$ echo hay")
	u.Sees("Ran.", idleHint)
	u.Press(tcell.KeyF6)
	u.Type("/ran")
	u.Sees("/ ran", "1 of 1")
}

func TestSearchFindsAStreamingReplyAndKeepsItsPlaceWhenThatEnds(t *testing.T) {
	pieces := make(chan string, 1)
	u := startTUI(t, streams(pieces))
	u.Submit("a needle")
	pieces <- "The first needle.\n\n" + numbered(60) + "\nThe second needle.\n\n" + numbered(40)
	u.Sees("line 40")
	u.Submit("/search needle")
	u.Sees("3 of 3", "The second needle.")
	u.Press(tcell.KeyUp)
	u.Sees("2 of 3", "The first needle.")
	pieces <- "\nThe third needle."
	u.Sees("2 of 4", "The first needle.")
	close(pieces)
	u.SeesNo("Working")
	u.Sees("2 of 4", "The first needle.")
	u.Press(tcell.KeyDown, tcell.KeyDown)
	u.Sees("4 of 4", "The third needle.")
}

func TestSearchLooksInThePageThatIsOpen(t *testing.T) {
	content := numbered(900) + "one needle\n" + numbered(900) + "another needle\n"
	u := startTUI(t, calls("write", args{"path": "a.txt", "content": content}), says("No needle here."))
	u.Submit("go")
	u.Allow()
	u.Sees("No needle here.", idleHint)
	u.Submit("/diff")
	u.Sees("1 file changed", "Ctrl+S to search")
	u.Press(tcell.KeyCtrlS)
	u.Type("needle")
	u.Sees("1 of 2", "901 +one needle")
	u.Press(tcell.KeyEnter)
	u.Sees("2 of 2", "1802 +another needle")
	u.Press(tcell.KeyEsc)
	u.Sees("1 file changed", "1802 +another needle")
	u.Press(tcell.KeyEsc)
	u.Submit("/help")
	u.Press(tcell.KeyCtrlS)
	u.Type("mcp servers")
	u.Sees("1 of 1", "/mcp")
}

func TestSearchAndPickingSurviveATinyTerminal(t *testing.T) {
	u := startTUI(t, says("漢字 👨‍👩‍👧 and 漢字\n\n|a|漢字|\n|-|-|\n|1|2|\n\n```\n漢字漢字漢字\n```"))
	u.Submit("go")
	u.Sees("漢字漢字漢字", idleHint)
	u.Press(tcell.KeyF6)
	u.Type("/漢字")
	for _, size := range [][2]int{{5, 8}, {1, 1}, {2, 4}, {80, 24}} {
		before := u.Sees().frames
		u.screen.SetSize(size[0], size[1])
		u.Post(tcell.NewEventResize(size[0], size[1]))
		u.Press(tcell.KeyUp)
		u.Until("a frame of that size", func(p picture) bool { return p.frames > before && len(p.rows) == size[1] })
	}
	u.Sees("2 of 6")
}

// BenchmarkSearch is a key of the query, which reads every entry, and its frame.
func BenchmarkSearch(b *testing.B) {
	stage := newStage(b, 10_000)
	stage.search("")
	s := stage.sheets.Top()
	for i := 0; b.Loop(); i++ {
		s.Key(tcell.NewEventKey(tcell.KeyCtrlU, 0, tcell.ModCtrl))
		s.Paste(strings.Fields("para paragraph")[i%2])
		stage.render()
	}
}
