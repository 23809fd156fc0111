package repair

import (
	"encoding/json"
	"testing"
)

var tools = []string{"read", "shell", "todo", "channel_send", "mcp__a__Get", "mcp__a__get"}

func TestANameIsRepairedOnlyToTheOneToolThatItCanMean(t *testing.T) {
	for written, want := range map[string]string{
		" READ ": "read", //nolint:gocritic // Models do write the spaces.
		"read":   "read", "Read": "read", "functions.read": "read", "read_file": "read", "read<|channel|>commentary": "read",
		"Bash": "shell", "TodoWrite": "todo", "ChannelSend": "channel_send",
		"mcp__a__get": "mcp__a__get", "mcp__a__GET": "mcp__a__GET", "Write": "Write", "reed": "reed", "": "",
	} {
		if got := Name(written, tools); got != want {
			t.Errorf("%q is read as %q, not %q", written, got, want)
		}
	}
}

func TestBrokenJSONIsRepairedOnlyWhereItHasOneReading(t *testing.T) {
	const refused = ""
	for written, want := range map[string]string{
		``: `{}`, `null`: `{}`, ` { "a" : 1 } `: `{ "a" : 1 }`,
		"{\"a\":\"x\ny\tz\\\"\n\"}": `{"a":"x\ny\u0009z\"\n"}`,
		`{"a":[1,],"b":",}",}`:      `{"a":[1],"b":",}"}`,
		`{}{"a":1}`:                 `{"a":1}`, `{"a":1}{ }`: `{"a":1}`, `{"a":1}{"a":1}`: `{"a":1}`,
		`"{\"a\":1}"`: `{"a":1}`, "```json\n{\"a\":1}\n```": `{"a":1}`,
		`{"a":1}{"a":2}`: refused, `{"a":"x`: refused, `{"a":1`: refused, `[1]`: refused, `"a"`: refused, `""`: refused,
		`{"a":"C:\new\dir"}`: refused, `{"a":1} rm`: refused, "```": refused,
	} {
		if got, err := Object([]byte(written)); string(got) != want || (err != nil) != (want == refused) {
			t.Errorf("%s is read as %s (%v), not %s", written, got, err, want)
		}
	}
}

const testSchema = `{"type":"object","properties":{
"path":{"type":"string"},"limit":{"type":"integer"},"replace_all":{"type":"boolean"},"id":{"type":["string","integer"]},"free":true,
"tags":{"type":"array","items":{"type":"string"}},
"items":{"type":"array","items":{"type":"object","properties":{"text":{"type":"string"},"status":{"type":"string","enum":["in_progress"]}},"required":["text"]}}
},"additionalProperties":false}`

func TestArgumentsGetTheNamesAndTypesOfTheSchema(t *testing.T) {
	for written, want := range map[string]string{
		`{"limit":"2","path":"3"}`:                                     `{"limit":2,"path":"3"}`,
		`{"limit":"12345678901234567891"}`:                             `{"limit":12345678901234567891}`,
		`{"replaceAll":"False","file_path":"<a>"}`:                     `{"replace_all":false,"path":"<a>"}`,
		`{"tags":"a.png"}`:                                             `{"tags":["a.png"]}`,
		`{"tags":"[\"a\", \"b\"]"}`:                                    `{"tags":["a", "b"]}`,
		`{"todos":"[{\"content\":\"a\",\"status\":\"In Progress\"}]"}`: `{"items":[{"text":"a","status":"in_progress"}]}`,
		`{"items":{"text":"a"}}`:                                       `{"items":[{"text":"a"}]}`,
		`{"arguments":{"limit":"1"}}`:                                  `{"limit":1}`,
	} {
		if got := Arguments([]byte(written), []byte(testSchema)); string(got) != want {
			t.Errorf("%s is read as %s, not %s", written, got, want)
		}
	}
}

func TestArgumentsThatAreRightOrAmbiguousKeepTheirBytes(t *testing.T) {
	for _, written := range []string{
		`{ "path": "[1]", "limit": 2.0 }`, `{"id":"7","free":"7"}`, `{"limit":"two"}`, `{"limit":"1,000"}`, `{"limit":""}`, `{"replace_all":"yes"}`,
		`{"path":1}`, `{"path":"a","file_path":"b"}`, `{"tags":"['a']"}`, `{"cwd":"/"}`, `{"limit":null}`,
	} {
		if got := Arguments([]byte(written), []byte(testSchema)); string(got) != written {
			t.Errorf("%s became %s", written, got)
		}
	}
}

func TestACallWrittenAsTextIsToldFromAQuotedOne(t *testing.T) {
	const call = `{"name": "read", "arguments": {"path": "a.txt"}}`
	const tagged = "<tool_call>" + call + "</tool_call>"
	for reply, want := range map[string]bool{
		tagged: true, "Let me look. " + tagged + "\n": true, tagged + "\nThe file says hello.": true, "<tool_call>\n" + call: true, call + "\n" + call: true, "[" + call + ", " + call + "]": true,
		"<tool_call>\n<function=read>\n<parameter=path>a</parameter>\n</function>\n</tool_call>": true,
		"<function=Read>{}</function>": true, "<tool_call>read\n<arg_key>path</arg_key></tool_call>": true,
		tagged + "<|im_end|>": true, `<|channel|>commentary to=functions.read <|constrain|>json<|message|>{}<|call|>`: true,
		"[TOOL_CALLS]read[ARGS]{}": true, call: true, "```json\n" + call + "\n```": true,
		"I use `read`.\n<tool_call>{\"name\":\"shell\",\"arguments\":{\"command\":\"echo `id`\"}}</tool_call>": true,

		"Write `" + tagged + "`": false, "```\n" + tagged + "\n```": false, "> " + tagged: false,
		"Qwen writes " + tagged + " to call a tool.": false, "It looks like this:\n" + tagged + "\nThe server parses that.": false,
		tagged + " is the form.": false, "Qwen opens a call with <tool_call>": false, "The tags are <tool_call> and </tool_call>": false,
		"The <tool_call> tag (Hermes) holds JSON.": false, `{"name": "Ada", "arguments": []}`: false, `{"name": "read"}`: false, "": false,
	} {
		if got := MarkedCall(reply, tools) || BareCall(reply, tools); got != want {
			t.Errorf("%q gives %v", reply, got)
		}
	}
}

func TestACallThatMayBeAnExampleIsOnlyDescribed(t *testing.T) {
	const call = `{"name": "read", "arguments": {"path": "a.txt"}}`
	const tagged = "<tool_call>" + call + "</tool_call>"
	for reply, want := range map[string]int{
		"Here:\n```json\n" + call + "\n```\nWait.": 1, "Reading.\n" + tagged + "\nThen more.": 1, tagged + " Done.": 1,
		"```\n" + tagged + "\n```": 0, "Qwen writes " + tagged + " for that.": 0, tagged + " is the form.": 0, `See {"name": "Ada", "arguments": 1}`: 0,
	} {
		if got := DescribedCalls(reply, tools); len(got) != want {
			t.Errorf("%q gives %v", reply, got)
		}
	}
}

func FuzzARepairedCallIsAJSONObject(f *testing.F) {
	f.Add(`{}{"todos":"[{\"content\":\"a\"},]","limit":" 2"}`, testSchema)
	f.Add(`{"a":"1","b":[null,"x"]}`, `{"properties":{"a":null,"b":{"type":"array","items":[]}}}`)
	f.Fuzz(func(t *testing.T, written, schema string) {
		MarkedCall(written, tools)
		BareCall(written, tools)
		object, err := Object([]byte(written))
		if err != nil {
			return
		}
		if repaired := Arguments(object, []byte(schema)); repaired[0] != '{' || !json.Valid(repaired) {
			t.Errorf("%q became %q", written, repaired)
		}
	})
}
