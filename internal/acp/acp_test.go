package acp

import (
	"reflect"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/tool"
)

func TestADiffGivesBackTheTextsThatItWasMadeFrom(t *testing.T) {
	for _, c := range []hunk{
		{1, "a\nb\n", "a\nB\n"},
		{1, "a\nb", "a\nb\n"},
		{1, "a\nb\n", "a\nc"},
		{1, "a\nend", "b\nend"},
		{1, "-- x\n\n@@ y\n", "++ x\n\n\\ z\n"},
		{0, "all\n", ""},
	} {
		diff, _ := tool.Diff("a b.txt", []byte(c.before), []byte(c.after), false)
		if got, want := parseDiff(diff), (fileChange{path: "a b.txt", hunks: []hunk{c}}); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, not %+v", diff, got, want)
		}
	}
	diff, _ := tool.Diff("new", nil, []byte("x\n"), true)
	if got := parseDiff(diff); !got.created || got.hunks[0].after != "x\n" {
		t.Errorf("%q gives %+v", diff, got)
	}
}

func TestALinkBecomesAMention(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///w/a.go":             "see @a.go now",
		"file://localhost/w/a.go#L3": "see @a.go (L3) now",
		"file:///w/a%20b.go":         `see @"a b.go" now`,
		"file:///w/100%.txt":         "see @100%.txt now",
		"file:///work/a.go":          "see @/work/a.go now",
		"https://example.com/a":      "see https://example.com/a now",
	} {
		message, err := messageOf([]sdk.ContentBlock{sdk.TextBlock("see "), sdk.ResourceLinkBlock("a", uri), sdk.TextBlock("now")}, "/w")
		if err != nil || message.Text != want {
			t.Errorf("%s gives %q, %v, not %q", uri, message.Text, err, want)
		}
	}
}

func TestOutsideTextStaysTextInMarkdown(t *testing.T) {
	for got, want := range map[string]string{
		oneLine("echo a\nrm b\n"):       "echo a ⏎ rm b",
		fenced("```\n![a](b)\n"):        "````\n```\n![a](b)\n````",
		link("a](x) <b>", "http://h/)"): `[a\](x) \<b>](http://h/%29)`,
		quoted(escaped("a\n\x1b*b*")):   "> a\n> ␛\\*b\\*",
	} {
		if got != want {
			t.Errorf("got %q, not %q", got, want)
		}
	}
}

func TestAnEditorsSSEServerIsUsedWithItsHeaders(t *testing.T) {
	got := serversOf([]sdk.McpServer{{Sse: &sdk.McpServerSseInline{
		Name: "old", Url: "http://localhost:1/sse", Headers: []sdk.HttpHeader{{Name: "X-Team", Value: "search"}},
	}}})
	want := []Server{{Name: "old", URL: "http://localhost:1/sse", Headers: map[string]string{"X-Team": "search"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
