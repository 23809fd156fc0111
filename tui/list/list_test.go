package list

import (
	"slices"
	"strings"
	"testing"

	"agent/tui/styled"
)

func items(names ...string) (items []Item) {
	for _, name := range names {
		items = append(items, Item{ID: name, Name: name})
	}
	return items
}

func names(items []Item) (names []string) {
	for _, it := range items {
		names = append(names, it.Name)
	}
	return names
}

func TestSearchPutsTheBestMatchFirst(t *testing.T) {
	all := items("n-e-w", "renew", "fresh", "newer", "clear", "New", "quit")
	all[2].Alias, all[4].Alias = "newest", "new"
	containing, resembling := Search(all, " NEW ")
	if got, want := names(containing), []string{"New", "clear", "newer", "fresh", "renew"}; !slices.Equal(got, want) {
		t.Errorf("the matches are %q, want %q", got, want)
	}
	if got := names(resembling); !slices.Equal(got, []string{"n-e-w"}) {
		t.Errorf("the fuzzy matches are %q", got)
	}
	if containing, resembling := Search(all, ""); len(containing) != len(all) || resembling != nil {
		t.Errorf("no text gives %q and %q", names(containing), names(resembling))
	}
}

func TestStepWrapsAroundAndScrollStops(t *testing.T) {
	l := List{Items: items("a", "b", "c")}
	selects := func(want string) {
		t.Helper()
		if got, found := l.Selected(); got.ID != want || found != (want != "") {
			t.Fatalf("%q is selected (%v), want %q", got.ID, found, want)
		}
	}
	l.Step(-1)
	selects("c")
	l.Step(1)
	selects("a")
	l.Scroll(10)
	selects("c")
	l.Scroll(-10)
	selects("a")
	l = List{}
	l.Step(-1)
	l.Scroll(1)
	selects("")
}

func TestRowsFollowTheSelectionAndMarkWhatIsOutOfView(t *testing.T) {
	l := List{Items: items("a", "b", "c", "d", "e")}
	shows := func(height int, want ...string) {
		t.Helper()
		var got []string
		for _, row := range l.Rows(40, height) {
			got = append(got, strings.TrimRight(row.String(), " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the rows are %q, want %q", got, want)
		}
	}
	shows(0)
	shows(3, "❯ a", "  b", "↓ c")
	l.Scroll(3)
	shows(3, "↑ b", "  c", "❯ d")
	l = List{Items: []Item{{Name: "a", Current: true}, {Name: "b", Detail: styled.New("more", styled.Dim)}}}
	shows(8, "❯ a (current)", "  b            more")
}
