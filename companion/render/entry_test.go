package render

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"agent/internal/transcript"
)

const hostile = "\"'></pre></details></title><script>go()</script> %s \x1b[2J\u202e\n\n```\n````\n" +
	"<img src=//a.test/x onerror=go()>\n\n![x](//a.test/y) [j](javascript:go())\n## Forged\n<!--\n~~~"

// hostileEntries has every kind of entry, with hostile text in every field.
func hostileEntries() (entries []*transcript.Entry) {
	for _, kind := range []transcript.Kind{
		transcript.UserEntry, transcript.AssistantEntry, transcript.ToolEntry, transcript.DeliveryEntry,
		transcript.NoticeEntry, transcript.ErrorEntry, transcript.HeadingEntry, transcript.SummaryEntry,
	} {
		entries = append(entries, &transcript.Entry{
			ID: hostile, Kind: kind, Text: hostile, Reasoning: hostile, Source: hostile, DeliveryID: hostile, Channel: hostile,
			Files: []transcript.File{{ID: hostile, Name: hostile, MediaType: hostile}},
			Card:  transcript.Card{Tool: hostile, Subject: hostile, State: hostile, Output: hostile, Diff: hostile, Answer: hostile},
		})
	}
	question, short := *entries[2], *entries[2]
	question.Card.Tool, short.Card.Subject = "ask_user", "` <img src=//a.test/x> ``"
	task, external, todo := *entries[2], *entries[2], *entries[2]
	task.Card.Task, task.Card.Progress, task.Card.State = hostile, hostile, transcript.CallFailed
	external.Card = transcript.Card{Tool: "mcp__a__" + hostile, State: transcript.CallOK, Output: hostile}
	todo.Card = transcript.Card{Tool: "todo", State: transcript.CallOK, Output: "[x] " + hostile}
	return append(entries, &question, &short, &task, &external, &todo)
}

var inertTag = regexp.MustCompile(`</?(a|article|blockquote|br|code|del|details|div|em|figure|h[1-6]|hr|input|li|ol|p|pre|span|strong|summary|table|tbody|td|th|thead|time|tr|ul)` +
	`( (open|(disabled|checked)(="")?|href="(https?|mailto):[^"<>]*"|(align|aria-[a-z]+|class|data-[a-z]+|datetime|rel|start|tabindex|target|title|type)="[^"<>]*"))*>`)

// requireInert allows only the elements and the attributes that can neither run nor fetch.
func requireInert(t interface{ Fatalf(string, ...any) }, markup string) {
	if rest := inertTag.ReplaceAllString(markup, ""); strings.ContainsAny(rest, "<>\x1b\u202e") {
		t.Fatalf("active markup in:\n%s", rest)
	}
}

func TestHostileTextStaysTextInEveryEntry(t *testing.T) {
	for _, e := range hostileEntries() {
		got := Entry(e)
		requireInert(t, got)
		holds(t, got, "&lt;script&gt;go()&lt;/script&gt; %s ␛[2J&lt;U+202E&gt;")
		root := regexp.MustCompile(`^<(\w+) class="entry ` + string(e.Kind) + `[ "]`).FindStringSubmatch(got)
		if root == nil || !strings.HasSuffix(got, "</"+root[1]+">") || (root[1] == "article") != (e.Kind == transcript.DeliveryEntry) {
			t.Errorf("a wrong root in %s", got)
		}
		for _, tag := range []string{"div", "details", "pre", "span"} {
			if strings.Count(got, "<"+tag) != strings.Count(got, "</"+tag) {
				t.Errorf("unbalanced %s in %s", tag, got)
			}
		}
	}
}

func TestMessagesSayWhoSentThem(t *testing.T) {
	e := transcript.Entry{
		Kind: transcript.DeliveryEntry, DeliveryID: "d1", Channel: transcript.WebChannel, Text: "*a*\nb",
		Time:  time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
		Files: []transcript.File{{ID: "f1", Name: "p.png", MediaType: "image/png", Size: 12}},
	}
	holds(t, Entry(&e), `<article class="entry delivery" data-delivery="d1">`, ">From the agent<", "<em>a</em>",
		`<time datetime="2026-03-04T05:06:07Z">`, `<figure data-file="f1" data-name="p.png" data-type="image/png" data-size="12"></figure>`)
	e.Source = transcript.FromScript
	holds(t, Entry(&e), ">From a script<")
	e.Kind, e.Source = transcript.UserEntry, transcript.FromTerminal
	holds(t, Entry(&e), "in the terminal", "<div class=\"text plain\">*a*\nb</div>")
	holds(t, Entry(&transcript.Entry{Kind: transcript.AssistantEntry, Reasoning: "hm", Interrupted: true}), `<details class="reasoning">`, interrupted)
}

func cardOf(card transcript.Card) string {
	return Entry(&transcript.Entry{Kind: transcript.ToolEntry, Card: card})
}

func TestAToolsClosingCountIsNotCountedAsALine(t *testing.T) {
	holds(t, cardOf(transcript.Card{Tool: "read", State: transcript.CallOK, Output: "4\ta\n5\tb\n[The file has 5 lines. Showing lines 4-5.]"}), ">2 lines<")
	holds(t, cardOf(transcript.Card{Tool: "grep", State: transcript.CallOK, Output: "a\nb\n[Found 2 files.]"}), ">2 lines<")
}

func TestEditsAndFailuresAreOpen(t *testing.T) {
	holds(t, cardOf(transcript.Card{Tool: "shell", State: transcript.CallOK, Output: "a\nb\n"}), "<details>", "Done", "2 lines")
	holds(t, cardOf(transcript.Card{Tool: "shell", State: transcript.CallFailed, Output: "no"}), "<details open>", "Failed")
	edit := cardOf(transcript.Card{Tool: "edit", State: transcript.CallOK, Diff: "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n-old\n+new\n+++more\n"})
	holds(t, edit, "<details open>", ">+2<", ">−1<", `removed">-old`, `added">+++more`)
	lacks(t, edit, "a/x")
}

func TestAQuestionAndAnImageShowWithoutOpening(t *testing.T) {
	e := transcript.Entry{Kind: transcript.ToolEntry, Card: transcript.Card{Tool: "ask_user", Subject: "Which?", State: transcript.CallWaiting}}
	holds(t, Entry(&e), "Which?", "Waiting for an answer")
	e.Card.State, e.Card.Output = transcript.CallFailed, "Timed out."
	holds(t, Entry(&e), "Not answered", "Timed out.")
	e.Card.State, e.Card.Answer, e.Source = transcript.CallOK, "Blue", transcript.FromBrowser
	holds(t, Entry(&e), "Answered in the browser", "Blue")
	lacks(t, Entry(&e), "<details")
	e.Card.Tool, e.Files = "read", []transcript.File{{ID: "f1"}}
	holds(t, Entry(&e), "</details><figure")
}

func TestHugeTextsAreCutWithANote(t *testing.T) {
	var lines strings.Builder
	for n := range 100_000 {
		fmt.Fprintf(&lines, "+line %d\n", n)
	}
	for _, card := range []transcript.Card{{Output: lines.String()}, {Diff: lines.String()}} {
		got := cardOf(card)
		holds(t, got, "+line 0\n", "+line 499", "cut here", "+line 99999")
		lacks(t, got, "+line 500\n", "+line 50000")
	}
	wide := cut("a" + strings.Repeat("€", 1<<20) + "z").String()
	if holds(t, wide, "a€", "MiB cut here", "€z"); len(wide) > 3*keptBytes || !utf8.ValidString(wide) {
		t.Errorf("a long line is cut to %d bytes, or within a character", len(wide))
	}
	lacks(t, cut(strings.Repeat("line\n", 2*keptLines)).String(), "cut here")
}
