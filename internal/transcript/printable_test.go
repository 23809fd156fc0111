package transcript

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var spelledOut = map[string]string{
	"a\tb\nc [red] 色 👩\u200d💻": "a\tb\nc [red] 色 👩\u200d💻",
	"a\r\nb\rc":                "a\nb␍c",
	"\x1b]52;c;YQ==\a":         "␛]52;c;YQ==␇",
	"\x7f\u009b\u202e\u2028":   "<U+007F><U+009B><U+202E><U+2028>",
	"caf\xe9":                  "caf\ufffd",
}

func TestPrintableSpellsOutControls(t *testing.T) {
	for text, want := range spelledOut {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
	if exact, line := Exact("a\r\nb"), Line("a\r\n\tb\n"); exact != "a␍\nb" || line != "a b" {
		t.Errorf("Exact gives %q, and Line %q", exact, line)
	}
}

func FuzzPrintable(f *testing.F) {
	for text := range spelledOut {
		f.Add(text)
	}
	control := func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, safe := range []string{Printable(text), Exact(text), Line(text)} {
			if !utf8.ValidString(safe) || strings.ContainsFunc(safe, control) || Printable(safe) != safe {
				t.Errorf("%q became %q", text, safe)
			}
		}
		if strings.ContainsAny(Line(text), "\n\t") {
			t.Errorf("Line(%q) is not one line", text)
		}
		// Nothing is dropped or merged, so what is approved is all on the screen.
		var apart strings.Builder
		for _, r := range text {
			shown := Exact(string(r))
			if shown == "" || unicode.IsGraphic(r) && shown != string(r) {
				t.Errorf("%q is shown as %q", r, shown)
			}
			apart.WriteString(shown)
		}
		if Exact(text) != apart.String() {
			t.Errorf("Exact(%q) is %q, and its characters give %q", text, Exact(text), &apart)
		}
	})
}
