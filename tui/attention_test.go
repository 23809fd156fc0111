package tui

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/internal/transcript"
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
		u := prepare(t, writes("a.txt"), says("One."), stalls("Two"), says("Three."), fails("Four."), says("Five.")).Start()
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
		u.options.Settings.Notify = config.NotifyOff
		u.Start().Submit("five")
		u.Heard(0, "Five.", idleHint)
		u.cancel()
		u.must(u.Ends())
		u.options.Settings.Notify = ""
		u.Start().Heard(0, "Five.", idleHint)
	})
}

func TestADesktopNoticeSuitsTheTerminal(t *testing.T) {
	for variable, want := range map[string]string{
		"TERM=xterm-kitty": "\x1b]9;a;b\a", "TERM=foot": "\x1b]777;notify;agent;a,b\a", "TMUX=x": "\x1bPtmux;\x1b\x1b]9;a;b\a\x1b\\\a",
	} {
		if got := desktopNotice([]string{variable}, "a;b"); got != want {
			t.Errorf("with %s: %q, want %q", variable, got, want)
		}
	}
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

func TestAllOfTheSettingFitsEightyColumnsWhileWorking(t *testing.T) {
	s := status{
		mode: policy.AcceptingEdits, address: "127.0.0.1:47470", setting: transcript.Setting{Model: "anthropic/claude-sonnet-4-5", Profile: "reviewer"},
		usage: transcript.Usage{InputTokens: 1_240_000, Cost: 12.4}, context: transcript.Context{Tokens: 31, Window: 100},
	}
	const want = "[accept edits] web :47470 · reviewer · claude-sonnet-4-5 · 31% ctx · $12.40"
	if got := strings.Join(strings.Fields(s.row(80).String()), " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
