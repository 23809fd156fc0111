package store

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agent/internal/transcript"
)

func remembering(t *testing.T, st *Store, texts ...string) *Session {
	t.Helper()
	id, err := st.Create(false)
	if err != nil {
		t.Fatal(err)
	}
	s, err := st.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	for _, text := range texts {
		if err := s.Remember(text); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestHistorySpansSessionsWithoutKeysOrPurgedPrompts(t *testing.T) {
	st := New(t.TempDir(), "/project")
	st.Conceal([]string{"dummy-key-0123456789"})
	first := remembering(t, st, "again", "use dummy-key-0123456789")
	second := remembering(t, st, "private", "again")
	if got := st.History(); !slices.Equal(got, []string{"again", "private", "use " + Concealed}) {
		t.Errorf("got %q", got)
	}
	if err := second.Purge(); err != nil {
		t.Fatal(err)
	}
	if got := st.History(); !slices.Equal(got, []string{"use " + Concealed, "again"}) {
		t.Errorf("after the purge: %q", got)
	}
	if info, err := os.Stat(sibling(first.db.path, historyExt)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file: %v, %v", info, err)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var texts []string
	for i := range 10 {
		texts = append(texts, fmt.Sprint(i, strings.Repeat("x", 1<<20)))
	}
	for i := range historyEntries + 1 {
		texts = append(texts, fmt.Sprint(i))
	}
	st := New(t.TempDir(), "/project")
	s := remembering(t, st, texts...)
	if got := st.History(); len(got) != historyEntries || got[0] != texts[len(texts)-1] {
		t.Errorf("got %d entries", len(got))
	}
	if info, err := os.Stat(sibling(s.db.path, historyExt)); err != nil || info.Size() > historyBytes {
		t.Errorf("the file: %v, %v", info, err)
	}
}

func TestAMessageThatIsTakenBackIsOnDiskAtOnce(t *testing.T) {
	st := New(t.TempDir(), "/project")
	s := remembering(t, st)
	if _, err := s.Append(transcript.Queued{ID: "m", Text: "mine"}); err != nil {
		t.Fatal(err)
	}
	s.SaveDraft("another")
	if err := s.TakeBack("m", "mine", nil); err != nil {
		t.Fatal(err)
	}
	_ = s.close(false) // without saving, as in a crash
	s, err := st.Open(s.ID())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if queue, _ := s.Queue(); len(queue) > 0 || s.Draft() != "mine" {
		t.Errorf("the queue is %v and the draft %q", queue, s.Draft())
	}
}
