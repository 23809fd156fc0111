package terminal

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gdamore/tcell/v2"
)

// keyboard is a terminal device that has only input.
type keyboard struct {
	tcell.Tty
	input io.Reader
}

func (k keyboard) Read(p []byte) (int, error) { return k.input.Read(p) }

func TestPastesAreTakenOutHoweverTheInputIsCut(t *testing.T) {
	const input = "a\x1b[A" + pasteStart + "one\x1b[20\x1b" + pasteEnd + "b" + pasteStart + pasteEnd + "\r"
	for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
		r := &inputFilter{Tty: keyboard{input: cut(strings.NewReader(input))}}
		passed, err := io.ReadAll(r)
		if want := "a\x1b[A" + pasteStart + "1" + pasteEnd + "b" + pasteStart + "2" + pasteEnd + "\r"; err != nil || string(passed) != want {
			t.Errorf("tcell got %q, %v", passed, err)
		}
		if first, _ := r.pastes.texts.Load("1"); first != "one\x1b[20\x1b"+pasteEnd {
			t.Errorf("the first paste is %q", first)
		}
	}
}

func TestAHugePasteIsPassedOnBeforeItsEndAndItsRestIsDropped(t *testing.T) {
	r := &inputFilter{Tty: keyboard{input: strings.NewReader(pasteStart + strings.Repeat("\r", 2*maxPaste))}}
	if passed, _ := io.ReadAll(r); string(passed) != pasteStart+"1"+pasteEnd {
		t.Errorf("tcell got %.40q", passed)
	}
	r.Tty = keyboard{input: strings.NewReader("rest" + pasteEnd + "key")}
	if passed, _ := io.ReadAll(r); string(passed) != "key" {
		t.Errorf("tcell then got %.40q", passed)
	}
}

func TestAPasteLosesItsControlsAndKeepsItsText(t *testing.T) {
	for pasted, want := range map[string]string{
		"a\r\nb\rc\n\td\x00\x7f":                    "a\nb\nc\n\td",
		"\x1b[1;31mred\x1b(B\x1b[m \x1b]0;title\ax": "red x",
		"a\x1b]never closed\nb":                     "a]never closed\nb",
		"a\x1b[27;5;106~b\x1b[106;5uc":              "a\nb\nc",
		"caf\xe9 漢 \ufffd":                          "caf\ufffd 漢 \ufffd",
	} {
		if got := plainPaste(pasted); got != want {
			t.Errorf("%q became %q, want %q", pasted, got, want)
		}
	}
}
