package schema

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnAnswerThatFitsIsReturnedWithItsDigits(t *testing.T) {
	for _, c := range []struct{ schema, answer, want string }{
		{`{"type":"object"}`, " {\"b\": 1.50,\n \"a\": 123456789012345678901234567890} ", `{"b":1.50,"a":123456789012345678901234567890}`},
		{`{"type":"object"}`, "Here it is:\n```json\n{\"a\": \"```\"}\n```\nDone.", "{\"a\":\"```\"}"},
		{`{"type":"object"}`, "```go\nfunc f() {}\n```\n```JSON\r\n{}\r\n```", `{}`},
		{`{"type":"array"}`, "```json [1]```", `[1]`},
		{`{"type":"integer"}`, "```\n7", `7`},
		{`{"type":"null"}`, "null", `null`},
		{`true`, `"text"`, `"text"`},
		{`{"multipleOf":0.01,"maximum":19.99}`, "19.99", "19.99"},
		{`{"const":9007199254740993}`, "9007199254740993", "9007199254740993"},
		{`{"enum":[1,2.5]}`, "1.0", "1.0"},
		{`{"properties":{"a":{"minimum":5}}}`, `{"a":5,"b":1}`, `{"a":5,"b":1}`},
		{`{"anyOf":[{"maximum":1},{"minimum":9}]}`, "9", "9"},
		{`{"type":"array","items":{"$ref":"#"}}`, "[[],[[]]]", "[[],[[]]]"},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","type":"string"}`, `"a"`, `"a"`},
	} {
		s, err := Parse(c.schema)
		if err != nil {
			t.Fatalf("%s: %v", c.schema, err)
		}
		if got, err := s.Read(c.answer); string(got) != c.want || err != nil {
			t.Errorf("%s, %q: got %s, %v, want %s", c.schema, c.answer, got, err, c.want)
		}
	}
}

func TestAnAnswerThatDoesNotFitGetsTheReason(t *testing.T) {
	for _, c := range []struct{ schema, answer, want string }{
		{`{}`, "Looks fine to me.", "not one JSON value: line 1"},
		{`{}`, "", "not one JSON value"},
		{`{}`, "{} {}", "not one JSON value"},
		{`{}`, "```\n{\"a\":}\n```", "in the code fence"},
		{`{}`, "```\n1\n```\n```\n2\n```", "2 code fences"},
		{`{}`, "1e999999999", "out of range"},
		{`{"required":["a"]}`, "{}", `missing properties: ["a"]`},
		{`{"type":"string"}`, "12", `want "string"`},
		{`{"type":"string"}`, "null", `null has type "null"`},
		{`{"properties":{"a":{"type":"integer"}}}`, `{"a":1.5}`, "at /properties/a: type"},
		{`{"properties":{"a/b":{"$ref":"#/$defs/n"}},"$defs":{"n":{"minimum":1}}}`, `{"a/b":0}`, `at /$defs/n: the number breaks "minimum": 1`},
		{`{"maximum":9007199254740992}`, "9007199254740993", `breaks "maximum"`},
		{`{"exclusiveMinimum":0}`, "0", `breaks "exclusiveMinimum"`},
		{`{"const":9007199254740993}`, "9007199254740992", "const"},
		{`{"items":{"multipleOf":0.01}}`, "[1,0.001]", `at /items: the number breaks "multipleOf": 0.01`},
		{`{"items":[{"type":"string"}]}`, "[1]", `want "string"`},
		{`{"definitions":{"n":{"maximum":1}},"$ref":"#/definitions/n","$schema":"http://json-schema.org/draft-07/schema"}`, "2", `breaks "maximum"`},
		{`{"maxLength":1}`, `"` + strings.Repeat("x", 9000) + `"`, "more than 1"},
	} {
		s, err := Parse(c.schema)
		if err != nil {
			t.Fatalf("%s: %v", c.schema, err)
		}
		if _, err := s.Read(c.answer); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 1000 {
			t.Errorf("%s, %.40q: got %v, want %q", c.schema, c.answer, err, c.want)
		}
	}
}

func TestABadSchemaIsRefusedAndNothingIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	for text, want := range map[string]string{
		"":                                     "not JSON",
		"{\n\"type\": \"object\",\n}":          "line 3",
		"null":                                 "a schema is an object",
		"false":                                "a schema is an object",
		`{"name":"x","schema":{}}`:             "any answer would fit",
		`{"type":7}`:                           `"type"`,
		`{"required":"a"}`:                     `"required" cannot be this string`,
		`{"properties":{"a":"string"}}`:        "not a valid schema",
		`{"properties":{"a":null}}`:            "not a valid schema",
		`{"items":{"type":"int"}}`:             `#/items has the type "int"`,
		`{"pattern":"("}`:                      "pattern",
		`{"multipleOf":0}`:                     `"multipleOf" cannot be 0`,
		`{"$schema":"urn:mine"}`:               "is not known",
		`{"$ref":"#/$defs/none"}`:              "none",
		`{"$ref":"other.json"}`:                "a part of this file",
		`{"$ref":"` + server.URL + `/s.json"}`: "a part of this file",
		`{"$ref":"#"}`:                         "without end",
		`{"$id":"urn:a","$ref":"urn:a"}`:       "without end",
		`{"$defs":{"a":{"$anchor":"a","anyOf":[{"$ref":"#/$defs/b"}]},"b":{"$ref":"#a"}}}`: "without end",
		`{"$schema":"` + draft2020 + `","items":[{}]}`:                                     "draft 7",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
