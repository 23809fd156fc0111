package ignore

import (
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestAnIgnoreFileIsReadAsWindowsSavesIt(t *testing.T) {
	for name, encoding := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"Windows-1252":   charmap.Windows1252,
	} {
		text, err := encoding.NewEncoder().String("*.log\r\ncafé\r\n!keep.log\r\n")
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		write(t, dir, ".gitignore", text)
		rules := Rules(nil).With(dir, ".gitignore")
		for file, want := range map[string]bool{"a.log": true, "café": true, "keep.log": false, "a.go": false} {
			if got := rules.Match(filepath.Join(dir, file), false); got != want {
				t.Errorf("%s: %s is ignored: %t, want %t", name, file, got, want)
			}
		}
	}
}
