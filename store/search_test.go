package store

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"agent/internal/transcript"
)

func TestEachTextReadsASessionThatIsIdleOpenOrDamaged(t *testing.T) {
	st := newStore(t)
	s := create(t, st)
	want := []string{"a \"quoted\"\tword\\ <é> \x1b\u2028 😀", "b " + strings.Repeat("long ", 500_000), "c steered", "d delivered"}
	add(t, s, transcript.User{ID: "1", Text: want[0]},
		transcript.Assistant{Reasoning: []transcript.Reasoning{{Text: "a thought"}}},
		transcript.ToolResult{Text: "output"}, transcript.Assistant{Text: want[1]}, transcript.Steer{ID: "2", Text: want[2]})
	delivery := byScript
	delivery.Text = want[3]
	_, err := s.Deliver(delivery, nil)
	must(t, err)
	reads := func(state string, want []string) {
		t.Helper()
		var texts []string
		must(t, st.EachText(t.Context(), "", s.ID(), func(text string) bool {
			texts = append(texts, text)
			return true
		}))
		slices.Sort(texts)
		if !slices.Equal(slices.Compact(texts), want) {
			t.Errorf("%s: got %.40q, want %.40q", state, texts, want)
		}
	}
	reads("open", want)
	must(t, s.Close())
	reads("idle", want)

	data := bytes.ReplaceAll(read(t, s.db.path), []byte("c steered"), []byte("c stirred"))
	must(t, os.WriteFile(s.db.path, data, 0o600))
	reads("with a damaged record", []string{want[0], want[1], want[3]})
	clear(data[:2*os.Getpagesize()])
	must(t, os.WriteFile(s.db.path, data, 0o600))
	reads("with no header", []string{want[0], want[1], want[3]})
}
