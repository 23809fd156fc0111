package search

import (
	"slices"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

func TestAMatchIsHighlightedAcrossRows(t *testing.T) {
	var m matches
	m.find(NewText(nil), "É two")
	rows := []styled.PlacedRow{{Line: styled.New("┃ café", styled.Plain)}, {Line: styled.New("┃ TWO more", styled.Plain), Place: styled.Place{Row: 1}}}
	lit := styled.Yellow.Reverse(true)
	want := []styled.Line{
		styled.New("┃ caf", styled.Plain).Add("é", lit),
		styled.New("┃ ", styled.Plain).Add("TWO", lit).Add(" more", styled.Plain),
	}
	if got := m.highlight(rows, position{}); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %#v", got)
	}
}

func TestASearchOfAPageGoesDownAndAroundAndComesBack(t *testing.T) {
	screen := tcell.NewSimulationScreen("")
	if err := screen.Init(); err != nil {
		t.Fatal(err)
	}
	defer screen.Fini()
	var blocks []*styled.Block
	for _, text := range []string{"top", "a pear", "fig", "two Pears", "plum"} {
		blocks = append(blocks, styled.Listing{}.Blocks(text)...)
	}
	s := New(NewText(blocks))
	sees := func(row, tally string) {
		t.Helper()
		s.Draw(screen, styled.Area{Width: 40, Height: 3}, true)
		if got := s.Visible()[0].String(); got != row || s.tally().String() != tally {
			t.Fatalf("got %q and %q, want %q and %q", got, s.tally(), row, tally)
		}
	}
	press := func(k tcell.Key) { s.Key(tcell.NewEventKey(k, 0, tcell.ModNone)) }
	s.Paste("pear")
	sees("a pear", "1 of 2")
	press(tcell.KeyEnter)
	sees("two Pears", "2 of 2")
	press(tcell.KeyEnter)
	sees("a pear", "1 of 2")
	s.Paste("l")
	sees("top", "No matches")
	press(tcell.KeyBackspace)
	sees("a pear", "1 of 2")
	press(tcell.KeyCtrlU)
	sees("top", "")
}
