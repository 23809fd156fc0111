package host_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/host"
	"agent/internal/transcript"
	"agent/store"
)

// BenchmarkSearch1000Sessions lists and searches them for a phrase that none has, so that all are read to the end.
// Each has 10 turns with 60 calls: 210 records, with 25 KB of messages and replies and 300 KB of results.
func BenchmarkSearch1000Sessions(b *testing.B) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	st := store.New(b.TempDir(), b.TempDir())
	id, err := st.Create(false)
	must(err)
	original, err := st.Open(id)
	must(err)
	add := func(bodies ...transcript.Body) {
		for _, body := range bodies {
			_, err := original.Append(body)
			must(err)
		}
	}
	const line = "The \"Handler\" retries twice — then it gives up, and logs why.\n"
	call := transcript.Call{ID: "c", Name: "read", Arguments: json.RawMessage(`{"path":"internal/server/handler.go"}`)}
	for range 10 {
		add(transcript.User{ID: transcript.NewID(), Text: strings.Repeat(line, 4)})
		for range 6 {
			add(transcript.Assistant{Text: strings.Repeat(line, 2), Reasoning: []transcript.Reasoning{{Text: strings.Repeat(line, 8)}}, Calls: []transcript.Call{call}},
				transcript.ToolStart{Tool: "read"}, transcript.ToolResult{Tool: "read", Text: strings.Repeat(line, 80)})
		}
		add(transcript.Assistant{Text: strings.Repeat(line, 24)}, transcript.Result{Text: strings.Repeat(line, 24)})
	}
	must(original.Close())
	path, err := st.Path(id)
	must(err)
	journal, err := os.ReadFile(path)
	must(err)
	for range 999 { // copies, since each commit waits for the disk
		copied := filepath.Join(filepath.Dir(path), transcript.NewID()+filepath.Ext(path))
		must(os.WriteFile(copied, journal, 0o600))
		_, err := store.Mend(copied)
		must(err)
	}

	h := host.New(host.Options{Workspace: host.Workspace{Store: st}})
	search := func(text string, want int) {
		infos, err := h.AllSessions()
		must(err)
		matches, err := h.Search(b.Context(), infos, text)
		must(err)
		if len(matches) != want {
			b.Fatalf("%q is in %d sessions, want %d", text, len(matches), want)
		}
	}
	search("logs why. the", 1000)
	for b.Loop() {
		search("rate limiter", 0)
	}
}
