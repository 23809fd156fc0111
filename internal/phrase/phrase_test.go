package phrase

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for _, c := range []struct{ phrase, text, want string }{
		{"rate LIMITER", "the Rate\n  limiter broke", "the Rate limiter broke"},
		{"привет", "ПРИВЕТ, мир", "ПРИВЕТ, мир"},
		{"ΟΔΟΣ", "η οδος", "η οδος"},
		{"STRASSE", "Straße", "Straße"},
		{"istanbul", "İSTANBUL", "İSTANBUL"},
		{"café", "CAFE\u0301", "CAFÉ"},
		{"don't", "I don’t", "I don’t"},
		{"検索", strings.Repeat("前", 50) + "検索" + strings.Repeat("後", 50), "…" + strings.Repeat("前", 12) + "検索" + strings.Repeat("後", 28) + "…"},
		{"needle", strings.Repeat("İİİİİİ ", 50) + "needle", "…İİİİİİ İİİİİİ İİİİİİ needle"},
		{"a.*b", "a or b", ""},
		{" ", "a b", ""},
	} {
		if got, found := New(c.phrase).Find(c.text); got != c.want || found != (c.want != "") {
			t.Errorf("%q in %q: got %q, %v, want %q", c.phrase, c.text, got, found, c.want)
		}
	}
}
