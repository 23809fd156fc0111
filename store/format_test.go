package store

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent/internal/transcript"
)

// placeFixture copies a file in testdata, as a release wrote it, into a new store. Every
// later version must open it, and it is never regenerated: a new format gets files of its own.
func placeFixture(t *testing.T, name, as string) (st *Store, path string) {
	unzipped, err := gzip.NewReader(bytes.NewReader(read(t, "testdata/"+name+".db.gz")))
	must(t, err)
	var data bytes.Buffer
	_, err = data.ReadFrom(unzipped)
	must(t, err)
	st = newStore(t)
	path = filepath.Join(st.dir, as)
	must(t, os.MkdirAll(st.dir, 0o700))
	must(t, os.WriteFile(path, data.Bytes(), 0o600))
	return st, path
}

func openFixture(t *testing.T, name string) *Session {
	st, path := placeFixture(t, name, "fixture.db")
	must(t, Check(path))
	return reopen(t, st, "fixture")
}

func TestAnAnswerAndADraftsFileOfFormat1OpenWhole(t *testing.T) {
	s := openFixture(t, "format-1-question")
	span, err := s.Span(End, 10)
	must(t, err)
	equal(t, span.Fold().Entries[1].Card, transcript.Card{Tool: "ask_user", Subject: "Which?", State: transcript.CallRunning, Answer: "b"})
	asked, _, err := Last[transcript.Question](s)
	must(t, err)
	equal(t, asked.Options, []string{"a", "b"})
	file, err := s.File(s.Attached()[0].ID)
	must(t, err)
	equal(t, []string{file.Name, Digest(file.Data)}, []string{"shot.png", s.Attached()[0].SHA256})
}

func TestASessionOfFormat1OpensWhole(t *testing.T) {
	s := openFixture(t, "format-1")
	events := records(t, s)
	var fold transcript.Fold
	var types, shown []string
	for _, e := range events {
		types = append(types, e.Body.Type())
		fold.Apply(e)
	}
	equal(t, strings.Join(types, " "), "user media_refused assistant approval decision tool_start tool_result tool_start "+
		"delivery tool_result assistant result compaction delivery user notice queued withdrawn queued")
	for _, entry := range fold.Entries {
		shown = append(shown, entry.Text)
	}
	equal(t, shown, []string{transcript.EarlierDeliveries, "The plot", "A plot was sent.", "A tone", "Now in 色", "Trying again."})
	equal(t, events[2].Body.(transcript.Assistant).Calls[0], transcript.Call{
		ID: "c1", Name: "write", Arguments: []byte(`{"path":"plot.py","content":"a < b\n"}`), Data: []byte(`"d"`),
	})

	partial, _ := s.PartialReply()
	equal(t, []string{s.Info().Title, s.Info().Workspace, s.Draft(), partial.Text},
		[]string{"Plot the timings", workspace, "An unsent draft", "Half a reply"})
	queue, err := s.Queue()
	must(t, err)
	equal(t, queue, events[18:])
	keyed, err := s.ByKey("key-2")
	must(t, err)
	equal(t, keyed, events[13])
	compaction, _, err := Last[transcript.Compaction](s)
	must(t, err)
	equal(t, compaction.Through, uint64(12))
	decision, _, err := Last[transcript.Decision](s)
	must(t, err)
	equal(t, decision.Grants, []string{"edit(**)"})

	attached := events[0].Body.(transcript.User).Files[0]
	for _, ref := range []transcript.File{
		attached, *attached.ModelCopy, *events[5].Body.(transcript.ToolStart).Edit.Before,
		events[8].Body.(transcript.Delivery).Files[0], events[13].Body.(transcript.Delivery).Files[0],
	} {
		file, err := s.File(ref.ID)
		must(t, err)
		equal(t, []any{file.Type, int64(len(file.Data)), Digest(file.Data)}, []any{ref.MediaType, ref.Size, ref.SHA256})
	}
	add(t, s, transcript.Notice{Text: "It goes on."})
	equal(t, s.Info().LastSeq, uint64(20))
}

func TestAVisitorsSubagentSteerAndRewindOfFormat1OpenWhole(t *testing.T) {
	s := openFixture(t, "format-1-subagent")
	equal(t, []string{s.Info().Connector, s.Info().Conversation}, []string{"web", "support:v1"})
	span, err := s.Span(End, 100)
	must(t, err)
	fold := span.Fold()
	var shown []string
	for _, entry := range fold.Entries {
		shown = append(shown, entry.Text+entry.Card.Output)
	}
	equal(t, shown, []string{
		"From here on: model p/m, effort low, profile build", "Look around", "One file.", "And hurry", "Rewound the conversation, and restored a.txt",
	})
	equal(t, fold.Subagent(fold.Entries[2].Card.Task).Fold.Entries[1].Card.Output, "a.txt")
	equal(t, fold.Usage, transcript.Usage{InputTokens: 100, OutputTokens: 10, CachedTokens: 20, CacheWriteTokens: 30, Cost: 0.5})
	equal(t, []any{fold.Context, len(fold.Queue)}, []any{transcript.Context{Tokens: 110, Window: 1000}, 0})
	grants, err := s.Grants()
	must(t, err)
	equal(t, grants, []string{"shell(ls *)"})
	rewind, _, err := Last[transcript.Rewind](s)
	must(t, err)
	before, err := s.File(rewind.Edits[0].Before.ID)
	must(t, err)
	equal(t, string(before.Data), "before the rewind")
}

func TestAGuestFileOfFormat1OpensWhole(t *testing.T) {
	st, _ := placeFixture(t, "format-1-guests", "guest-chat.db")
	written := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	expires, hash := written.Add(time.Hour), func(secret string) string { return Digest([]byte(secret)) }
	g, err := st.OpenGuests(func() time.Time { return written })
	must(t, err)
	defer g.Close()
	must(t, g.Sweep())
	must(t, g.Update(func(tx *GuestTx) {
		hasRow(t, tx.Visits(), hash("token"), Visit{Route: "support", Visitor: "v1", Params: map[string]string{"ref": "色"}}, expires)
		hasRow(t, tx.Pairs(), hash("LINK-ABCD1234"), Visit{Route: "support", Visitor: "v2"}, expires)
		hasRow(t, tx.Conversations(), "support:v1", true, expires)
		hasRow(t, tx.Retries(), "support:v1:key-0001", "m1", expires)
		hasRow(t, tx.Questions(), "q1", Asked{ID: "q1", Conversation: "support:v1", Session: "s1", Refusals: 2}, expires)
		hasRow(t, tx.Tickets(), hash("ticket"), Asked{ID: "q1", Conversation: "support:v1", Session: "s1"}, expires)
		hasRow(t, tx.Gates(), "support", Gate{Enabled: true, Codes: []EntryCode{
			{ID: hash("entry"), Label: new("Sales"), Created: written, Expires: &expires}, {ID: hash("lasting"), Created: written},
		}}, time.Time{})
		hasRow(t, tx.transcripts(), "support:v1", 2, expires)

		tx.Append("support:v1", numbered(3), 10, expires)
		var frames []string
		for _, frame := range tx.Frames("support:v1", 0, 10) {
			frames = append(frames, frame.Event+" "+string(frame.Data))
		}
		equal(t, frames, []string{
			`chat.message {"id":"m1","direction":"in","text":"Hello"}`, `chat.question {"id":"f2","interaction_id":"q1"}`, "chat.message 3",
		})
	}))
}

func hasRow[T any](t *testing.T, table Table[T], key string, value T, expires time.Time) {
	t.Helper()
	got, _ := table.Get(key)
	equal(t, []any{got, table.Expires(key)}, []any{value, expires})
}
