package tool

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent/internal/property"
)

// shownAfter feeds a screen in pieces of the given size.
func shownAfter(written string, size int) string {
	var s screen
	var shown []byte
	for piece := range slices.Chunk([]byte(written), size) {
		shown = append(shown, s.feed(piece)...)
	}
	return string(append(shown, s.take()...))
}

func TestAScreenKeepsWhatATerminalWould(t *testing.T) {
	flood := strings.Repeat("line\n", 5*screenRows)
	for written, want := range map[string]string{
		"a \r\nb\t\x00\xFF\x1F\r\n":                        "a \nb\t\x00\xFF\x1F\n",
		"\x1b[1;38:5:1mé\x1b(B\x1b[m\a\x1b[?25l":           "é",
		"\x1b]0;✜ title\aa\x1b]8;;u\x1b\\b\x1b]8;;\x1b\\":  "ab",
		"\x1bPq#0\x1b\\a\x1b_G\x1b\\b":                     "ab",
		"\x1b]0;never closed\nnext\x1bé":                   "\nnexté",
		"loading 10%\rok":                                  "okading 10%",
		"loading 10%\rok         \n":                       "ok\n",
		"loading\r\x1b[Kok\r":                              "ok",
		"loading\x1b[2K\x1b[1Gok":                          "ok",
		"abc\x1b[2D\x1b[1K":                                "  c",
		"N\bN_\ba |\b/\b-":                                 "Na -",
		"abcdef\r日本\na日\b\bé":                              "日本ef\naé",
		"░░░░\r██":                                         "██░░",
		"a 1\nb 1\n\x1b[2Aa 2\nb 2\n":                      "a 2\nb 2\n",
		"x\na\nb\n\x1b[1A\x1b[2K\x1b[1A\x1b[2Kdone\n":      "x\ndone\n",
		"x\na\nb\n\x1b[2F\x1b[Jdone":                       "x\ndone",
		"a\x1b7 1%\x1b8 2%\x1b[2Cb":                        "a 2%  b",
		"old\n\x1b[H\x1b[2Jnew":                            "new",
		"a\n\x1b[?1049hmenu\x1b[?1049lb":                   "a\nb",
		"first\n" + flood + "1%\n\x1b[A2%\n":               "first\n" + flood + "2%\n",
		strings.Repeat("é", 2*maxRowBytes) + "\x1b[0m end": strings.Repeat("é", 2*maxRowBytes) + " end",
	} {
		for _, size := range []int{1, 3, len(written)} {
			if got := shownAfter(written, size); got != want {
				t.Errorf("%.80q in pieces of %d leaves %.80q, not %.80q", written, size, got, want)
			}
		}
	}
}

func TestAScreenIsBoundedAndPassesNoEscapeOn(t *testing.T) {
	pieces := []string{
		"a", "日", "\xE6", "\n", "\r", "\b", "\f", "\x1b", "[", "]", "7", "8", "99999999999999999999", ";", "?1049", "h", "l",
		"\x1b[", "\x1b[", "A", "B", "C", "D", "H", "J", "K", "1", "2", "c", strings.Repeat("x", maxRowBytes), strings.Repeat("\n", screenRows+1),
	}
	property.Check(t, func(t *rapid.T) {
		var s screen
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 200).Draw(t, "pieces") {
			if bytes.ContainsAny(s.feed([]byte(piece)), "\x1b\r\b") || bytes.ContainsAny(s.take(), "\x1b\r\b") {
				t.Fatal("a control got through")
			}
			if len(s.rows) > screenRows || slices.ContainsFunc(s.rows, func(r screenRow) bool { return len(r.text) > maxRowBytes }) {
				t.Fatal("the screen has outgrown its bounds")
			}
		}
	})
}

func BenchmarkScreen(b *testing.B) {
	for name, line := range map[string]string{"plain": "12345678\n", "coloured": "\x1b[32mok\x1b[0m a test\n", "progress": "\r[####    ] 50%"} {
		b.Run(name, func(b *testing.B) {
			var s screen
			chunk := []byte(strings.Repeat(line, 32<<10/len(line)))
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				s.feed(chunk)
			}
		})
	}
}
