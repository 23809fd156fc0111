package config

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadText(t *testing.T) {
	for raw, want := range map[string]string{
		"":                             "",
		"a":                            "a",
		"é\r\nb\r":                     "é\nb\n",
		"\xef\xbb\xbfé\r\n":            "é\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n",
		"\xfe\xff\x00\xe9\x00\r\x00\n": "é\n",
		"caf\uFFFD":                    "caf\uFFFD",
		"123456":                       "123456",
	} {
		if got, err := ReadText(iotest.OneByteReader(strings.NewReader(raw)), 6); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestReadTextNamesTheLineThatIsNotUTF8(t *testing.T) {
	for _, raw := range []string{"a\r\ncaf\xe9", "\xef\xbb\xbfa\ncaf\xe9"} {
		got, err := ReadText(strings.NewReader(raw), 99)
		if !errors.Is(err, ErrNotUTF8) || !strings.HasPrefix(err.Error(), "line 2 ") || got != "a\ncaf\uFFFD" {
			t.Errorf("%q gives %q, %v", raw, got, err)
		}
	}
}

func TestReadTextStopsAtTheLimit(t *testing.T) {
	if _, err := ReadText(strings.NewReader("1234567"), 6); !errors.Is(err, ErrTooLong) {
		t.Errorf("one byte over gives %v", err)
	}
	if _, err := ReadText(rand.Reader, 1<<16); !errors.Is(err, ErrTooLong) {
		t.Errorf("an endless reader gives %v", err)
	}
}
