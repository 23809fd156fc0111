//go:build unix

package stdio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
)

func TestInputThatAProgramNeverReadIsKnown(t *testing.T) {
	// The long line does not fit in the pipe, so its write is still open when the program ends.
	for _, second := range [][]byte{[]byte("second"), bytes.Repeat([]byte("long"), 1<<20)} {
		dir := t.TempDir()
		p, err := Start([]string{"sh", "-c", "read -r line; until [ -e go ]; do sleep 0.01; done"}, dir, os.Environ(), 100)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.HangUp)
		first := []byte("first")
		if err := errors.Join(p.WriteLine(t.Context(), first), p.WriteLine(t.Context(), second), os.WriteFile(dir+"/go", nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := p.ReadLine(); !errors.Is(err, io.EOF) {
			t.Fatalf("the program did not end: %v", err)
		}
		if p.LeftUnread(first) || !p.LeftUnread(second) {
			t.Errorf("unread: the first line %v, the one of %d bytes %v", p.LeftUnread(first), len(second), p.LeftUnread(second))
		}
	}
}
