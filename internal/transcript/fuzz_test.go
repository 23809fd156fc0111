package transcript

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzRecordsAreStoredAgainUnchangedAndFoldInOrder(f *testing.F) {
	f.Add([]byte(`{"type":"user","text":"é","files":[{"id":"f"}],"time":"2026-01-02T03:04:05Z"}
{"type":"assistant","text":"a","calls":[{"name":"task","arguments":{"prompt":"<"}},{"name":"ask_user"}]}
{"type":"task","actor":"s","anchor":{"seq":2}}
{"type":"question","anchor":{"seq":2,"position":1},"schema":{}}
{"type":"answer","answer":{"a":[true]}}
{"type":"delivery","anchor":{"seq":2}}
{"type":"tool_result","tool":"task","anchor":{"seq":2}}
{"type":"compaction","through":7}
{"type":"rewind","to":1,"conversation":true}
{"type":"result","status":"failed"}`))
	f.Fuzz(func(t *testing.T, journal []byte) {
		var fold Fold
		var seq uint64
		for line := range bytes.Lines(journal) {
			var e, again Event
			if json.Unmarshal(line, &e) != nil {
				continue
			}
			stored, err := JSON(e)
			if err == nil {
				err = json.Unmarshal(stored, &again)
			}
			if restored, _ := JSON(again); err != nil || !bytes.Equal(restored, stored) || bytes.ContainsRune(stored, '\n') {
				t.Fatalf("%s is stored as %s, and then as %s, %v", line, stored, restored, err)
			}
			seq++
			if e.Seq = seq; refersAhead(e) {
				continue
			}
			fold.Apply(e)
			for i, entry := range fold.Entries {
				if i > 0 && fold.Entries[i-1].ID >= entry.ID {
					t.Fatalf("after %s, entry %s follows %s", line, entry.ID, fold.Entries[i-1].ID)
				}
			}
		}
	})
}

// refersAhead reports whether e points at something that no journal has before it.
func refersAhead(e Event) bool {
	switch body := e.Body.(type) {
	case Compaction:
		return body.Through == 0 || body.Through >= e.Seq
	case Rewind:
		return body.To == 0 || body.To >= e.Seq
	case Delivery:
		return body.Anchor.Seq == 0 || body.Anchor.Seq >= e.Seq || body.Anchor.Position < 0 || body.Anchor.Position > 999
	}
	return false
}
