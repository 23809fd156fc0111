package edit

import (
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"
	"pgregory.net/rapid"

	"agent/internal/property"
)

func TestEditingKeys(t *testing.T) {
	for name, test := range map[string]struct {
		text string
		keys []tcell.Key
		want string // with | at the cursor
	}{
		"a joined emoji is one glyph": {"a👩‍👩‍👧", []tcell.Key{tcell.KeyBackspace}, "a|"},
		"a word is killed and yanked": {"one two ", []tcell.Key{tcell.KeyCtrlW, tcell.KeyHome, tcell.KeyCtrlY}, "two |one "},
		"a line is killed backwards":  {"one\ntwo", []tcell.Key{tcell.KeyLeft, tcell.KeyCtrlU}, "one\n|o"},
		"up keeps the column":         {"漢字漢\nabcd", []tcell.Key{tcell.KeyUp}, "漢字|漢\nabcd"},
		"up moves within a long line": {"aaaa bbbb cc", []tcell.Key{tcell.KeyUp}, "aa|aa bbbb cc"},
		"down stops at a line's end":  {"a\nb\nlong", []tcell.Key{tcell.KeyUp, tcell.KeyUp, tcell.KeyDown}, "a\nb|\nlong"},
		"nothing is beyond the ends":  {"", []tcell.Key{tcell.KeyLeft, tcell.KeyDelete, tcell.KeyCtrlK, tcell.KeyDown}, "|"},
	} {
		c := &Field{}
		c.View(13, 5, true)
		c.Set(test.text)
		for _, key := range test.keys {
			c.Key(tcell.NewEventKey(key, 0, tcell.ModNone))
		}
		if got := c.text[:c.cursor] + "|" + c.text[c.cursor:]; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestNoKeyPutsTheCursorInAChip(t *testing.T) {
	keys := []tcell.Key{
		tcell.KeyLeft, tcell.KeyRight, tcell.KeyUp, tcell.KeyDown, tcell.KeyHome, tcell.KeyEnd, tcell.KeyBackspace, tcell.KeyDelete,
		tcell.KeyCtrlW, tcell.KeyCtrlU, tcell.KeyCtrlK, tcell.KeyCtrlY, tcell.KeyCtrlT, tcell.KeyCtrlX, tcell.KeyCtrlUnderscore,
	}
	pastes := []string{"a", " ", "\n", "\u0301", "漢 b", strings.Repeat("\n é", 12), strings.Repeat(" 漢", 2500)}
	property.Check(t, func(t *rapid.T) {
		c := &Field{}
		c.View(30, 5, true)
		for range 30 {
			if rapid.Bool().Draw(t, "pastes") {
				c.InsertFolded(rapid.SampledFrom(pastes).Draw(t, "text"))
			}
			mod := rapid.SampledFrom([]tcell.ModMask{tcell.ModNone, tcell.ModAlt}).Draw(t, "modifier")
			c.Key(tcell.NewEventKey(rapid.SampledFrom(keys).Draw(t, "key"), 0, mod))
			c.View(30, 5, true)
			for _, p := range c.chips {
				if p.from < c.cursor && c.cursor < p.to || p.to > len(c.text) {
					t.Fatalf("the cursor is at %d of %d, and a chip at %v", c.cursor, len(c.text), p.span)
				}
			}
		}
	})
}

func BenchmarkKeyAfterTheLargestPaste(b *testing.B) {
	c := &Field{}
	c.InsertFolded(strings.Repeat("a line.\n", (4<<20)/8))
	for b.Loop() {
		c.Key(tcell.NewEventKey(tcell.KeyRune, 'x', tcell.ModNone))
		c.View(80, 8, true)
		c.Key(tcell.NewEventKey(tcell.KeyBackspace, 0, tcell.ModNone))
	}
}

func TestAMaskedFieldHasADotForEachCharacter(t *testing.T) {
	f := new(Field)
	f.Set("sé€ret")
	f.Key(tcell.NewEventKey(tcell.KeyLeft, 0, tcell.ModNone))
	if rows, cursor := f.Masked().View(20, 1, true); rows[0].String() != "› ••••••" || cursor.X != 7 {
		t.Errorf("got %q with the cursor at %v", rows, cursor)
	}
}
