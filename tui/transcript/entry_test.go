package transcript

import (
	"strings"
	"testing"

	"agent/internal/transcript"
)

func TestHowEntriesLook(t *testing.T) {
	card := func(tool, subject string, state transcript.State, output, diff string) transcript.Entry {
		return transcript.Entry{Kind: transcript.ToolEntry, Card: transcript.Card{
			Tool: tool, Subject: subject, State: state, Output: output, Diff: diff,
		}}
	}
	for _, test := range []struct {
		entry transcript.Entry
		want  string
	}{
		{card("shell", "make\nmake test", transcript.CallFailed, numbered(9), ""), `
✗ shell make ↵ make test
  │ … 5 lines above
  │ line 6
  │ line 7
  │ line 8
  │ line 9`},
		{card("read", "a/very/long/path/to/some/file.go", transcript.CallOK, "1\ta\n[There is more.]", ""), `
✓ read a/very/long/pa… · 1 line`},
		{card("read", "a", transcript.CallOK, "1\ta\n2\tb\n[The file has 2 lines.]", ""), `
✓ read a · 2 lines`},
		{card("grep", "x", transcript.CallOK, "a-1-b:2:c\na:2:x\n--\nb:1:x\n[Found 2 matches.]", ""), `
✓ grep x · 2 matches`},
		{card("grep", "x", transcript.CallOK, "a\n[Found 1 file.]", ""), `
✓ grep x · 1 file`},
		{card("read", "b.go", transcript.CallFailed, "b.go does not exist; did you mean a.go?", ""), `
✗ read b.go
  │ b.go does not exist; did
  │ you mean a.go?`},
		{card("edit", "a.sql", transcript.CallOK, "", "--- a\n+++ a\n@@ -1,2 +1,2 @@\n same\n--- old\n+-- new\n"), `
✓ edit a.sql · +1 -1
  │ 2 --- old
  │ 2 +-- new`},
		{card("fetch", "https://example.com/a/page", transcript.CallOK, strings.Repeat("x", 2048), ""), `
✓ fetch https://exam… · 2.0 KiB`},
		{card("skill", "release", transcript.CallOK, numbered(9), ""), `
✓ skill release`},
		{card("shell", "sleep 9", transcript.CallRunning, "", ""), `
● shell sleep 9`},
		{transcript.Entry{Kind: transcript.AssistantEntry, Reasoning: numbered(50), Text: "Half", Interrupted: true}, `
∴ line 1 line 2 line 3 line 4 …
  Half
  … interrupted`},
		{transcript.Entry{Kind: transcript.UserEntry, Text: "look", Source: transcript.FromBrowser, Files: []transcript.File{
			{Name: "a.png", MediaType: "image/png", Size: 2048},
		}}, `
› look
  ▪ a.png  image/png · 2.0 KiB
  from the browser`},
		{transcript.Entry{Kind: transcript.DeliveryEntry, Channel: transcript.TerminalChannel, Text: "Only text"}, `
┃ Delivery · builtin.tui
┃ Only text`},
		{transcript.Entry{Kind: transcript.HeadingEntry, Text: "Earlier"}, `
─ Earlier ─────────────────────`},
	} {
		var got strings.Builder
		for _, block := range entryBlocks(&test.entry, false) {
			for _, row := range block.Rows(31) {
				got.WriteString("\n" + row.String())
			}
		}
		if got.String() != test.want {
			t.Errorf("got:%s\nwant:%s", got.String(), test.want)
		}
	}
}
