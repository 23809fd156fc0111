package terminal

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func TestKeysAreTranslatedHoweverTheInputIsCut(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[1089::99;5u":       "\x1b[99;5u",
		"\x1b[1089:1057:99;6:1u": "\x1b[99;6u",
		"\x1b[39::119;5u":        "\x1b[119;5u", // Hebrew's W
		"\x1b[99::105;5u":        "\x1b[99;5u",  // Dvorak's C
		"\x1b[45:95;6u":          "\x1b[45;6u",
		"\x1b[1089::99u":         "\x1b[1089;1u",
		"\x1b[27;5;1057~":        "\x1b[99;5u",
		"с\x1b[A\x1b[<0;1;2M\x1b[27;5;106~\x1b[?1u\x1b[1\x1b[I": "с\x1b[A\x1b[<0;1;2M\x1b[27;5;106~\x1b[?1u\x1b[1\x1b[I",
	} {
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
			if got, _ := io.ReadAll(&inputFilter{Tty: keyboard{input: cut(strings.NewReader(input))}}); string(got) != want {
				t.Errorf("%q becomes %q, not %q", input, got, want)
			}
		}
	}
}

func TestALetterThatIsTypedAfterAnEscIsNoShortcut(t *testing.T) {
	input := io.MultiReader(strings.NewReader("\x1b"), strings.NewReader("и"))
	if got, _ := io.ReadAll(&inputFilter{Tty: keyboard{input: input}}); string(got) != "\x1bи" {
		t.Errorf("tcell got %q", got)
	}
}

func TestEveryLayoutHasEveryLetter(t *testing.T) {
	for _, layout := range layouts {
		if utf8.RuneCountInString(layout) != len(usLetters) {
			t.Errorf("%s has %d keys", layout, utf8.RuneCountInString(layout))
		}
	}
}
