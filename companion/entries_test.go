package companion

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"agent/internal/e2e/ratio"
	"agent/internal/transcript"
	"agent/store"
)

// BenchmarkDelta compares lines added to a reply of 50 KB with the same after 5 KB,
// from the store through the fold to the page's frame.
func BenchmarkDelta(b *testing.B) {
	for _, reply := range []struct{ name, opening, sample string }{
		{"prose", "", "Some **bold** words and `code` in a paragraph.\n\n- one\n- two\n\n```go\nfunc main() {}\n```\n\n"},
		{"one block of code", "```go\n", "total += count(\"words\", 1) // so far\n"},
		{"one list", "", "- An item with some **bold** words\n"},
		{"one table", "| Case | Result |\n|---|---|\n", "| a short one | an `error` |\n"},
	} {
		b.Run(reply.name, func(b *testing.B) {
			ratio.Report(b, deltas(b, reply.opening, reply.sample, 5_000), deltas(b, reply.opening, reply.sample, 50_000))
		})
	}
}

func deltas(b *testing.B, opening, sample string, size int) func() time.Duration {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	st := store.New(b.TempDir(), "/work")
	id, err := st.Create(false)
	must(err)
	journal, err := st.Open(id)
	must(err)
	b.Cleanup(func() { must(journal.Close()) })
	var cursor store.Cursor
	view := &entriesStream{fold: &transcript.Fold{}, send: func(_ uint64, _ string, frame any) error {
		_, err := json.Marshal(frame)
		return err
	}}
	stream := func(text string) {
		journal.Stream(transcript.Delta{Text: text})
		page, err := journal.Read(&cursor)
		must(err)
		view.fold.Apply(page.Events[0])
		must(view.emitReply(page.Events[0].Body.(transcript.Delta).Reset))
	}
	// A delta's cost rises and falls as the text settles, so the mean is taken over 2 KiB.
	lines := slices.Collect(strings.Lines(strings.Repeat(sample, 2<<10/len(sample))))
	return func() time.Duration {
		journal.StartReply("model")
		stream(opening + strings.Repeat(sample, size/len(sample)))
		runtime.GC() // of the garbage from that
		return ratio.Time(func() {
			for _, line := range lines {
				stream(line)
			}
		}) / time.Duration(len(lines))
	}
}
