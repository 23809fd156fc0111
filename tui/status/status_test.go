package status

import (
	"strings"
	"testing"

	"agent/internal/session"
	"agent/internal/transcript"
)

func TestAllOfTheSettingFitsEightyColumnsWhileWorking(t *testing.T) {
	s := Line{
		Mode: session.AcceptingEdits, Address: "127.0.0.1:47470", Setting: transcript.Setting{Model: "anthropic/claude-sonnet-4-5", Profile: "reviewer"},
		Usage: transcript.Usage{InputTokens: 1_240_000, Cost: 12.4}, Context: transcript.Context{Tokens: 31, Window: 100},
	}
	const want = "[accept edits] web :47470 · reviewer · claude-sonnet-4-5 · 31% ctx · $12.40"
	if got := strings.Join(strings.Fields(s.Row(80).String()), " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheStatusLineGivesUpTheLeastUsefulFirst(t *testing.T) {
	s := Line{
		Mode: session.Asking, Activity: Activity("Working", 0, ""), Address: "127.0.0.1:4747",
		Setting: transcript.Setting{Model: "openai/gpt-5", Effort: "high", Profile: "reviewer"},
		Usage:   transcript.Usage{InputTokens: 1_240_000, Cost: 0.4}, Context: transcript.Context{Tokens: 31, Window: 100},
	}
	for width, want := range map[int]string{
		120: "Working 0s 127.0.0.1:4747 · reviewer · openai/gpt-5 (high) · 31% context · 1.2M tokens · $0.40",
		80:  "Working 0s web :4747 · reviewer · gpt-5 (high) · 31% ctx · 1.2M tok · $0.40",
		60:  "Working 0s reviewer · gpt-5 · 31% ctx · $0.40",
		32:  "Working 0s reviewer · gpt-5",
		5:   "Wo…",
	} {
		if got := strings.Join(strings.Fields(s.Row(width).String()), " "); got != want {
			t.Errorf("at %d columns: %q, want %q", width, got, want)
		}
	}
	for width := 5; width < 120; width++ {
		if s.Demo = width%2 == 0; s.Row(width).Width() > width {
			t.Errorf("%q is wider than %d", s.Row(width), width)
		}
	}
}
