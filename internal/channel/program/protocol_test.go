package program

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func helloWith(rest string) string {
	return `{"type":"hello","protocol":1,"name":"room","capabilities":["receive","send_text"]` + rest + `}`
}

var refusedHellos = map[string]string{
	`{"type":"hello","protocol":2,"future":true}`:                                "must be the number 1",
	`{"type":"hello","protocol":1,"name":"web","capabilities":[]}`:               `gives the name "web"`,
	`{"type":"hello","protocol":1,"name":"room"}`:                                `no "capabilities"`,
	`{"type":"hello","protocol":1,"name":"room","capabilities":["fly"]}`:         `"fly"`,
	helloWith(`,"metadata":{}`):                                                  `unknown field "metadata"`,
	helloWith(`,"content_capabilities":{"send":{"text":true,"extra":{"a":1}}}`):  `unknown field "extra"`,
	helloWith(`,"content_capabilities":{"send":{"text":"yes"}}`):                 "bool",
	helloWith(`,"content_capabilities":{"send":{"max_files":0}}`):                "must be positive",
	helloWith(`,"content_capabilities":{"send":{"max_files":1.5}}`):              "max_files",
	helloWith(`,"content_capabilities":{"receive":{"via":"pigeon"}}`):            "pigeon",
	helloWith(`,"content_capabilities":{"render":{"file_media_types":["png"]}}`): "not a media type",
	helloWith(`,"actions":[{"name":"a","schema":{"$ref":"other.json"}}]`):        "schema of the action a",
	helloWith(`,"actions":[{"name":"a","schema":{}},{"name":"a","schema":{}}]`):  "used twice",
}

func TestAHelloIsReadStrictly(t *testing.T) {
	for line, want := range refusedHellos {
		if _, err := decodeHello([]byte(line), "room"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, not %q", line, err, want)
		}
	}
}

var refusedLines = map[string]string{
	`starting…`:        "not a JSON object",
	`[1]`:              "not a JSON object",
	`{"type":"shout"}`: `"type"`,
	`{"type":"message","id":7,"conversation":"ann","text":"hi"}`:                               `"id" cannot be a JSON number`,
	`{"type":"message","conversation":"ann","text":"hi"}`:                                      `"id" must be`,
	`{"type":"message","id":"1","conversation":"a\u001b[2J","text":"hi"}`:                      `"conversation" must be`,
	`{"type":"message","id":"1","conversation":"` + strings.Repeat("a", 257) + `","text":"x"}`: `"conversation" must be`,
	`{"type":"message","id":"1","conversation":"ann","text":" "}`:                              `no "text"`,
	`{"type":"decision","id":"1","conversation":"ann"}`:                                        `"allow"`,
	`{"type":"decision","id":"1","conversation":"ann","allow":"no"}`:                           `"allow"`,
}

func TestAnInvalidLineIsRefusedWithItsCause(t *testing.T) {
	for line, want := range refusedLines {
		if _, err := decode([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, not %q", line, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, lines := range []map[string]string{refusedHellos, refusedLines} {
		for line := range lines {
			f.Add([]byte(line))
		}
	}
	f.Add([]byte(helloWith(`,"actions":[{"name":"a","schema":{"type":"object","properties":{"b":{"$ref":"#"}}}}]`)))
	f.Add([]byte(`{"type":"message","id":"1","conversation":"ann","text":"hi"}`))
	f.Add([]byte(`{"type":"decision","id":"1","conversation":"ann","allow":true}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		in, err := decode(line)
		if err == nil && in.Type != "hello" {
			encoded, _ := json.Marshal(in)
			if again, err := decode(encoded); err != nil || !reflect.DeepEqual(again, in) || in.ID == "" || in.Type == "decision" && in.Allow == nil {
				t.Fatalf("%q is read as %+v, and then as %+v, %v", line, in, again, err)
			}
		}
		if listing, err := decodeHello(line, "room"); err == nil {
			if _, err := json.Marshal(listing); err != nil || listing.Name != "room" || listing.Validate() != nil {
				t.Fatalf("%q is accepted as %+v", line, listing)
			}
		}
	})
}
