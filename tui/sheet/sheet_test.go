package sheet

import (
	"slices"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/tui/list"
	"agent/tui/styled"
)

// user works a stack that has nothing around it, on a screen of 80 by 10.
type user struct {
	*Stack
	t        *testing.T
	messages []any
	chosen   []string
}

func start(t *testing.T) *user {
	u := &user{t: t}
	u.Stack = NewStack(func(msg any) { u.messages = append(u.messages, msg) })
	return u
}

func (u *user) choose(id string) { u.chosen = append(u.chosen, id) }

func (u *user) Press(keys ...tcell.Key) {
	for _, k := range keys {
		u.Key(tcell.NewEventKey(k, 0, tcell.ModNone))
	}
}

func (u *user) Sees(texts ...string) {
	u.t.Helper()
	at, screen := styled.Area{Width: 80, Height: 10}, tcell.NewSimulationScreen("")
	if err := screen.Init(); err != nil {
		u.t.Fatal(err)
	}
	defer screen.Fini()
	u.Draw(screen, at, true)
	var frame string
	for y := range at.Height {
		for x := range at.Width {
			glyph, _, _ := screen.Get(x, y)
			frame += glyph
		}
		frame = strings.TrimRight(frame, " ") + "\n"
	}
	for _, text := range texts {
		if !strings.Contains(frame, text) {
			u.t.Fatalf("no %q in:\n%s", text, frame)
		}
	}
}

func (u *user) Chose(want ...string) {
	u.t.Helper()
	if !slices.Equal(u.chosen, want) {
		u.t.Fatalf("chose %q, want %q", u.chosen, want)
	}
}

func items(names ...string) (items []list.Item) {
	for _, name := range names {
		items = append(items, list.Item{ID: name, Name: name})
	}
	return items
}

func TestEscClosesOnlyTheTopSheet(t *testing.T) {
	u := start(t)
	u.View("Lower", styled.Paragraph("first\n"+strings.Repeat("more\n", 30)+"last"))
	u.View("Upper", nil)
	u.Sees("─ Upper ─", "Esc to go back")
	if len(u.Sources()) != 2 {
		t.Errorf("there are %d sources to search", len(u.Sources()))
	}
	u.Press(tcell.KeyEsc)
	u.Sees("─ Lower ─", "first", "More below")
	u.Press(tcell.KeyEnd)
	u.Sees("last")
	u.Press(tcell.KeyCtrlC)
	if _, dismissed := u.messages[3].(Dismissed); u.Top() != nil || u.messages[0] != (Opened{}) || !dismissed {
		t.Errorf("the top sheet is %v, and the messages are %#v", u.Top(), u.messages)
	}
}

func TestAPickerOpensOnTheCurrentItemAndFilters(t *testing.T) {
	u, fruit := start(t), items("apple", "pear", "plum")
	fruit[2].Current = true
	p := &Picker{Name: "Fruit", Items: fruit}
	u.Pick(p, "Enter to eat", u.choose, Action{tcell.KeyCtrlX, "Ctrl+X to drop", func(id string) { u.choose("drop " + id) }})
	u.Sees("Type to search", "❯ plum (current)", "Enter to eat · Ctrl+X to drop")
	u.Press(tcell.KeyDown, tcell.KeyEnter)
	p.Paste("pe")
	u.Sees("❯ pear\n  apple\n")
	u.Press(tcell.KeyCtrlX)
	p.Paste("zz")
	u.Sees("Nothing matches.")
	u.Press(tcell.KeyEnter)
	u.Chose("apple", "drop pear")
}

func TestAFilterThatNamesNoItemCanBeOne(t *testing.T) {
	u := start(t)
	p := &Picker{Items: items("pear"), Custom: func(filter string) (list.Item, bool) {
		return list.Item{ID: filter, Name: "use " + filter}, filter != ""
	}}
	u.Pick(p, "", u.choose)
	p.Paste("pea")
	u.Sees("❯ pear\n  use pea\n")
	p.Paste("r")
	u.Sees("❯ pear\n\n")
	p.Paste("l")
	u.Press(tcell.KeyEnter)
	u.Chose("pearl")
}

func TestTheSelectionStaysWithItsItem(t *testing.T) {
	u, source := start(t), items("a", "b", "c")
	u.Pick(&Picker{Source: func() []list.Item { return source }, Empty: "No jobs."}, "", u.choose)
	u.Press(tcell.KeyDown)
	source = items("new", "a", "b", "c")
	u.Sees("❯ b\n")
	source = items("new", "a")
	source[0].Ticks = true
	u.Sees("❯ a\n")
	if !u.Ticks() {
		t.Error("an item's clock would stand still")
	}
	source = nil
	u.Sees("No jobs.")
}

func TestAConfirmationOpensOnCancelAndClosesBeforeItsChoice(t *testing.T) {
	u := start(t)
	confirm := func() {
		u.Confirm("Delete it?", styled.Paragraph("It is gone for good."), Choice{"Delete", func() {
			u.choose("delete")
			u.View("Deleted", nil)
		}})
	}
	confirm()
	u.Sees("❯ Cancel\n  Delete\n", "gone for good")
	u.Press(tcell.KeyUp, tcell.KeyEnter)
	u.Chose()
	confirm()
	u.Press(tcell.KeyDown, tcell.KeyEnter)
	u.Chose("delete")
	u.Sees("─ Deleted ─")
	u.Press(tcell.KeyEsc)
	if u.Top() != nil {
		t.Errorf("%v is still open", u.Top().Title())
	}
}
