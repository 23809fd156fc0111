package tui

import (
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"
)

func (s *testScreen) SetTitle(title string) { s.update(func(p *picture) { p.title = title }) }

func (s *testScreen) Beep() error {
	s.update(func(p *picture) { p.bells++ })
	return nil
}

// Heard checks how often the bell has rung by the frame that shows texts.
func (u *user) Heard(bells int, texts ...string) {
	u.t.Helper()
	if p := u.Sees(texts...); p.bells != bells {
		u.t.Fatalf("the bell has rung %d times, want %d:\n%s", p.bells, bells, p)
	}
}

func (u *user) HasTitle(title string) {
	u.t.Helper()
	u.Until("the title "+title, func(p picture) bool { return p.title == title })
}

func TestTheBellAndTheTitleCallAUserWhoIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, writes("a.txt"), says("One."), stalls("Two"), says("Three."), fails("Four."), says("Five.")).StartEmpty()
		u.HasTitle("agent")
		u.Submit("wait $<9999>")
		u.Heard(1, armedHint)
		u.HasTitle("Needs you · wait $ <9999> · agent")
		u.Allow()
		u.Heard(2, "One.", idleHint)
		u.Submit("two")
		u.HasTitle("Working · wait $ <9999> · agent")
		u.Press(tcell.KeyEsc)
		u.Heard(2, "interrupted", idleHint)
		u.Post(tcell.NewEventFocus(true))
		u.Submit("three")
		u.Heard(2, "Three.", idleHint)
		u.Post(tcell.NewEventFocus(false))
		u.Submit("four")
		u.Heard(3, "Four.", idleHint)

		u.cancel()
		u.must(u.Ends())
		u.options.Quiet = true
		u.Start().Submit("five")
		u.Heard(0, "Five.", idleHint)
		u.cancel()
		u.must(u.Ends())
		u.options.Quiet = false
		u.Start().Heard(0, "Five.", idleHint)
	})
}

func TestShiftTabSwitchesTheModeDuringARunToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		u := prepare(t, writes("a.txt"), after(gate, writes("b.txt")), says("A plan."), writes("c.txt")).Start()
		u.Sees("[ask]")
		u.Press(tcell.KeyBacktab)
		u.Submit("go")
		u.Sees("[accept edits]", "✓ write a.txt", "Working")
		u.Press(tcell.KeyBacktab)
		u.Sees("[plan: read-only]")
		close(gate)
		u.Sees("⊘ write b.txt", "A plan.", idleHint)
		u.Press(tcell.KeyBacktab)
		u.Submit("again")
		u.Sees("[ask]", "c.txt", armedHint)
	})
}

func TestCyclingThroughTheModesLetsNoEditThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		u := prepare(t, after(gate, writes("a.txt")), says("Done.")).Start()
		u.Submit("go")
		u.Sees("Working")
		u.Press(tcell.KeyBacktab)
		u.Sees("[accept edits]")
		close(gate)
		u.Sees("write a.txt")
		u.Press(tcell.KeyBacktab)
		u.Sees("[plan", "Done.")
		u.Holds("a.txt", "")
	})
}
