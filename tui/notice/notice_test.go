package notice

import (
	"errors"
	"strings"
	"testing"

	"agent/tui/styled"
)

func shows(t *testing.T, b *Board, want ...string) {
	t.Helper()
	var rows []string
	for _, row := range b.Rows(20, true) {
		rows = append(rows, row.String())
	}
	if got, want := strings.Join(rows, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAnErrorReplacesTheMessageAndWarningsAddToIt(t *testing.T) {
	var b Board
	b.Info("Saved.")
	if !b.Report(nil) {
		t.Error("no error counts as a failure")
	}
	shows(t, &b, "  Saved.")
	if b.Report(errors.New("the disk is full")) {
		t.Error("an error counts as a success")
	}
	shows(t, &b, "  the disk is full")
	for _, warning := range []string{"a", "b", "c", "d"} {
		b.Warn(warning)
	}
	shows(t, &b, "  a", "  b", "  c", "  d", "  Esc to dismiss")
}

func TestALinkHasNoMarginAndOutlastsTheMessage(t *testing.T) {
	var b Board
	b.Replace(styled.Plain, []string{"Open https://example.com/0123456789"})
	b.Info("Saved.")
	b.ClearMessage()
	shows(t, &b, "Open ", "https://example.com/", "0123456789", "  Esc to dismiss")
	if !b.Selecting {
		t.Error("the mouse is not left free to select the link")
	}
	b.Replace(styled.Plain, []string{"No link."})
	shows(t, &b, "  No link.")
}
