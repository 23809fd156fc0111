package chat

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"agent/internal/model"
)

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

// replyOf streams each of deltas, and then the finish reason "stop".
func replyOf(t *testing.T, deltas ...string) model.Reply {
	t.Helper()
	var events []string
	for _, d := range deltas {
		events = append(events, `{"choices":[{"delta":`+d+`}]}`)
	}
	return ask(t, streaming(t, append(events, stop, "[DONE]")...), hello)
}

func TestCallFragments(t *testing.T) {
	for name, c := range map[string]struct{ fragments, want []string }{
		"interleaved": {
			[]string{`{"index":1,"id":"a","function":{"name":"f","arguments":"{"}}`, `{"index":5,"id":"a","function":{"name":"g","arguments":"["}}`,
				`{"index":1,"function":{"arguments":"}"}}`, `{"index":5,"function":{"arguments":"]"}}`},
			[]string{"a f {}", "a g []"},
		},
		"always index 0": {
			[]string{`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":0,"id":"b","function":{"name":"f"}}`, `{"index":0,"function":{"arguments":"{}"}}`},
			[]string{"a f {}", "b f {}"},
		},
		"no index and no ID": {
			[]string{`{"function":{"name":"f","arguments":"{"}}`, `{"function":{"arguments":"}"}}`, `{"function":{"name":"f","arguments":"{}"}}`, `{"function":{"name":"g"}}`},
			[]string{" f {}", " f {}", " g "},
		},
		"IDs alone": {
			[]string{`{"id":"a","function":{"name":"f","arguments":"{"}}`, `{"id":"b","function":{"name":"g","arguments":"{}"}}`, `{"id":"a","function":{"arguments":"}"}}`},
			[]string{"a f {}", "b g {}"},
		},
		"the name in every fragment": {
			[]string{`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`, `{"index":0,"id":"","function":{"name":"f","arguments":"{}}"}}`},
			[]string{`a f {"x":{}}`},
		},
		"{} first": {[]string{`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":0,"function":{"arguments":"{\"x\":1}"}}`}, []string{`a f {"x":1}`}},
		"{} first, the name repeated, and another call": {
			[]string{`{"index":0,"function":{"name":"f","arguments":"{}"}}`, `{"index":0,"function":{"name":"f","arguments":"{\"x\":1}"}}`, `{"index":0,"function":{"name":"f","arguments":"{\"x\":2}"}}`},
			[]string{` f {"x":1}`, ` f {"x":2}`},
		},
		"{} first and last, the ID repeated": {
			[]string{`{"id":"a","function":{"name":"f","arguments":{}}}`, `{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}}`, `{"id":"a","function":{"name":"f","arguments":"{}"}}`},
			[]string{`a f {"x":1}`},
		},
		"an object for arguments": {[]string{`{"id":7,"function":{"name":"f","arguments":{"x":1}}}`}, []string{` f {"x":1}`}},
		"an empty fragment":       {[]string{`{"index":0,"function":{"name":null,"arguments":null}}`}, nil},
	} {
		var deltas, got []string
		for _, fragment := range c.fragments {
			deltas = append(deltas, `{"tool_calls":[`+fragment+`]}`)
		}
		for _, call := range replyOf(t, deltas...).Calls {
			got = append(got, fmt.Sprintf("%s %s %s", call.ID, call.Name, call.Arguments))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOddStreams(t *testing.T) {
	const hi = `{"choices":[{"delta":{"content":"hi"}}],"error":null}`
	for name, body := range map[string]string{
		"no last blank line": "data: " + hi + "\n\ndata: " + stop,
		"CRLF and comments":  ": wait\r\n\r\ndata:" + hi + "\r\n\r\ndata:\r\n\r\ndata:" + stop + "\r\n\r\n",
		"a cut usage chunk":  "data: " + hi + "\n\ndata: " + stop + "\n\ndata: {\"usa",
		"a refusal":          `data: {"choices":[{"delta":{"refusal":"hi","reasoning":{}},"finish_reason":"stop"}]}`,
	} {
		if got := ask(t, canned(t, http.StatusOK, "text/plain", body), hello).Text; got != "hi" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
