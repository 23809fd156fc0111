package transcript

import (
	"strings"
	"testing"
)

func TestWhatACallIsAbout(t *testing.T) {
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
		if got := (Call{Name: test.tool, Arguments: []byte(test.arguments)}).Subject(); got != test.want {
			t.Errorf("%s %s is about %q, want %q", test.tool, test.arguments, got, test.want)
		}
	}
}
