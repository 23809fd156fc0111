package view

import (
	"slices"
	"strings"
	"testing"

	"agent/internal/transcript"
)

// entryOf folds one call and its result.
func entryOf(call transcript.Call, result transcript.ToolResult) *transcript.Entry {
	result.Anchor = transcript.Anchor{Seq: 1}
	return Fold([]transcript.Event{
		{Seq: 1, Body: transcript.Assistant{Calls: []transcript.Call{call}}}, {Seq: 2, Body: result},
	}, false).Entries[0]
}

func TestACardComesFromRecordedDataAndNotFromTheToolsName(t *testing.T) {
	card := CardOf(entryOf(
		transcript.Call{Name: "todo", Display: transcript.Display{Kind: transcript.LogCard, Label: "Weather", Subject: "Oslo"}},
		transcript.ToolResult{
			State: transcript.CallOK, Text: "[x] \x1b[1mrain\x1b[0m\n", Details: transcript.Details{Count: transcript.Count{N: 3, Unit: "day"}},
		}))
	body, text := card.Body(false)
	if card.Name("/") != "Weather" || card.Subject != "Oslo" || card.Summary().Text != "3 days" || body != TailBody || text != "[x] rain" || card.Todos() != nil {
		t.Errorf("%+v has the summary %+v and the body %d, %q", card, card.Summary(), body, text)
	}
}

func TestReleasedResultsLookAsTheyDid(t *testing.T) {
	const ok, failed = transcript.CallOK, transcript.CallFailed
	for _, test := range []struct {
		tool            string
		state           transcript.State
		output, summary string
		body            Body
		text            string
	}{
		{"read", ok, "4\ta\n5\t\n[The file has 5 lines. Showing lines 4-5.]", "2 lines", NoBody, ""},
		{"read", ok, "(empty file)", "0 lines", NoBody, ""},
		{"read", failed, "no such file", "", HeadBody, "no such file"},
		{"grep", ok, "a:1:x\n[Not UTF-8: a.]\n", "1 match", NoBody, ""},
		{"grep", ok, "a\n[Found 1,000 files. There are more lines; narrow the pattern or the path.]", "1,000 files", NoBody, ""},
		{"grep", ok, "No matches. Binary files are skipped.", "0 matches", NoBody, ""},
		{"glob", ok, "a\nb\n", "2 files", NoBody, ""},
		{"fetch", ok, "four\n", "4 B", NoBody, ""},
		{"shell", failed, "10%\r\x1b[K60%\nexit code 1", "", TailBody, "60%\nexit code 1"},
		{"shell", transcript.CallDenied, "denied by the user", "denied by the user", NoBody, ""},
		{"job", ok, "(no jobs)", "", TailBody, "(no jobs)"},
		{"job", failed, "no such job", "", HeadBody, "no such job"},
		{"todo", ok, "[x] a\n[>] b\n[Ignored.]", "1 of 2 done", ChecklistBody, "[Ignored.]"},
		{"todo", ok, "(the list is empty)", "", ChecklistBody, "(the list is empty)"},
		{"mcp__s__t", ok, "an answer", "", HeadBody, "an answer"},
	} {
		card := CardOf(entryOf(transcript.Call{Name: test.tool}, transcript.ToolResult{State: test.state, Text: test.output}))
		if body, text := card.Body(false); card.Summary().Text != test.summary || body != test.body || text != test.text {
			t.Errorf("%s %q has the summary %q and the body %d, %q", test.tool, test.output, card.Summary().Text, body, text)
		}
	}
}

func TestAReleasedMCPResultHidesItsNotesOnFiles(t *testing.T) {
	card := CardOf(entryOf(transcript.Call{Name: "mcp__s__take__shot"},
		transcript.ToolResult{State: transcript.CallOK, Text: "a\n[Attached: p.png]\nb", Files: []transcript.File{{Name: "p.png"}}}))
	if body, text := card.Body(false); card.Name("/") != "s/take__shot" || body != MediaBody || text != "a\nb" {
		t.Errorf("%s has the body %d, %q", card.Name("/"), body, text)
	}
}

func TestWhatAReleasedCallIsAbout(t *testing.T) {
	long := strings.Repeat("é", 300)
	for _, test := range []struct{ tool, arguments, want string }{
		{"grep", `{"path":"src","pattern":"x"}`, "x in src"},
		{"read", `{"path":7}`, ""},
		{"task", `{"name":"scout","prompt":"Look."}`, "scout"},
		{"task", `{"prompt":"Look."}`, "Look."},
		{"job", `{}`, "list"},
		{"job", `{"id":"j1","stop":true}`, "stop j1"},
		{"mcp__s__t", `{}`, ""},
		{"mcp__s__t", `{"path":"a\nb", "n": 12345678901234567890, "o": {"k": null}}`, `path="a\nb" o={"k":null} n=12345678901234567890`},
		{"mcp__s__t", `{"a":"` + long + `","z":1}`, `z=1 a="` + long[:2*199] + "…"},
	} {
		e := entryOf(transcript.Call{Name: test.tool, Arguments: []byte(test.arguments)}, transcript.ToolResult{})
		if got, listed := CardOf(e).Subject, Upgraded([]*transcript.Entry{e})[0].Card.Subject; got != test.want || listed != test.want {
			t.Errorf("%s %s is about %q and is listed as %q, want %q", test.tool, test.arguments, got, listed, test.want)
		}
	}
}

func TestATodoIsOneLineThatReadsBack(t *testing.T) {
	todosOf := func(output string) []transcript.Todo {
		return CardOf(entryOf(transcript.Call{Name: "todo"}, transcript.ToolResult{State: transcript.CallOK, Text: output})).Todos()
	}
	for _, status := range []transcript.TodoStatus{transcript.TodoPending, transcript.TodoInProgress, transcript.TodoCompleted} {
		got := todosOf(transcript.Todo{Text: "a\nb\x1b", Status: status}.String() + "\n")
		if !slices.Equal(got, []transcript.Todo{{Text: "a b␛", Status: status}}) {
			t.Errorf("%s came back as %#v", status, got)
		}
	}
	if got := todosOf("The list is empty."); got != nil {
		t.Errorf("another line is %#v", got)
	}
}
