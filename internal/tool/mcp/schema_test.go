package mcp

import (
	"errors"
	"strings"
	"testing"

	"agent/internal/rawjson"
)

func portable(t *testing.T, schema string) (string, renaming) {
	t.Helper()
	var value any
	if !rawjson.DecodeExactly([]byte(schema), &value) {
		t.Fatalf("%s is not JSON", schema)
	}
	before := string(encode(value))
	text, renamed, err := portableSchema(value)
	if err != nil || string(encode(value)) != before {
		t.Fatalf("%s fails with %v, or is changed in place", schema, err)
	}
	return strings.ReplaceAll(string(text), `"anyOf":`+string(encode(anyValue())), "ANY"), renamed
}

func TestWhatAVendorRefusesIsMendedAtAnyDepth(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"array"}`:                                          `{"items":{ANY},"type":"array"}`,
		`{"type":["array","null"],"items":true}`:                    `{"items":{ANY},"type":["array","null"]}`,
		`{"type":"array","items":[{"type":"int"}]}`:                 `{"items":{"anyOf":[{"type":"integer"}]},"prefixItems":[{"type":"integer"}],"type":"array"}`,
		`{"enum":["a","b"]}`:                                        `{"enum":["a","b"],"type":"string"}`,
		`{"enum":["a",1]}`:                                          `{"anyOf":[{"enum":[1],"type":"integer"},{"enum":["a"],"type":"string"}]}`,
		`{"const":12345678901234567891}`:                            `{"const":12345678901234567891,"type":"integer"}`,
		`{"description":"d","type":"unknown"}`:                      `{ANY,"description":"d"}`,
		`true`:                                                      `{ANY}`,
		`"object"`:                                                  `{"type":"object"}`,
		`{"minimum":1,"exclusiveMinimum":true}`:                     `{"exclusiveMinimum":1,"type":"number"}`,
		`{"type":"string","title":null,"maxLength":"9"}`:            `{"type":"string"}`,
		`{"type":"string","pattern":"^(?!a)","enum":[]}`:            `{"type":"string"}`,
		`{"type":"string","pattern":"^\\p{L}"}`:                     `{"type":"string"}`,
		`{"pattern":"^a","default":{"type":"array"}}`:               `{"default":{"type":"array"},"pattern":"^a","type":"string"}`,
		`{"$ref":"https://example.com/a"}`:                          `{ANY}`,
		`{"type":"string","anyOf":[{"format":"uri"}]}`:              `{"anyOf":[{"format":"uri","type":"string"}]}`,
		`{"properties":{"a":{"const":1,"required":true}}}`:          `{"properties":{"a":{"const":1,"type":"integer"}},"required":["a"],"type":"object"}`,
		`{"type":"object","required":["a","a",1]}`:                  `{"properties":{"a":{ANY}},"required":["a"],"type":"object"}`,
		`{"required":["a"],"additionalProperties":false}`:           `{"additionalProperties":false,"type":"object"}`,
		`{"properties":{"no":false},"anyOf":[{"minProperties":1}]}`: `{"allOf":[{"anyOf":[{"minProperties":1,"type":"object"}]}],"properties":{},"type":"object"}`,
	} {
		for _, around := range []string{
			`{"properties":{"p":_},"type":"object"}`,
			`{"properties":{"p":{"anyOf":[{"items":_,"type":"array"}]}},"type":"object"}`,
			`{"properties":{"p":{"additionalProperties":{"properties":{"type":_},"type":"object"},"type":"object"}},"type":"object"}`,
		} {
			got, _ := portable(t, strings.Replace(around, "_", schema, 1))
			if got != strings.Replace(around, "_", want, 1) {
				t.Errorf("%s\n became %s\n not %s", schema, got, want)
			}
		}
	}
}

func TestReferencesPointIntoTheDefinitions(t *testing.T) {
	got, _ := portable(t, `{"definitions":{"a/b":{"description":"d","type":"array","items":{"$ref":"#/definitions/a~1b"}},"loop":{"$ref":"#/definitions/loop"}},
		"properties":{"a":{"$ref":"#/definitions/a~1b","description":"own","title":"t"},"b":{"$ref":"#/properties/c"},"c":{"enum":[1]},"d":{"$ref":"#/definitions/loop"}}}`)
	const want = `{"$defs":{"a_1b":{"items":{"$ref":"#/$defs/a_1b"},"type":"array"},"c":{"enum":[1],"type":"integer"}},` +
		`"properties":{"a":{"$ref":"#/$defs/a_1b","description":"own"},"b":{"$ref":"#/$defs/c"},"c":{"enum":[1],"type":"integer"},"d":{ANY}},"type":"object"}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestASoundSchemaIsPassedWhole(t *testing.T) {
	const schema = `{"$defs":{"n":{"description":"d","type":["number","null"]}},"$schema":"http://json-schema.org/draft-07/schema#","additionalProperties":false,` +
		`"properties":{"a.b":{"oneOf":[{"$ref":"#/$defs/n"},{"format":"uri","type":"string"}]},"id":{"default":[],"items":{"type":"object"},"type":"array"}},"required":["a.b"],"type":"object"}`
	if got, _ := portable(t, schema); got != schema {
		t.Errorf("it became %s", got)
	}
}

func TestMendingIsBounded(t *testing.T) {
	var schema any = object{}
	for range 100 { // Each level is copied twice.
		schema = object{"type": "array", "items": []any{schema}}
	}
	if _, _, err := portableSchema(object{"properties": object{"a": schema}}); !errors.Is(err, errSchemaTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestPropertiesAreRenamedForTheModelAlone(t *testing.T) {
	got, renamed := portable(t, `{"$defs":{"node":{"properties":{"$top":{"type":"integer"},"next":{"$ref":"#/$defs/node"}},"required":["$top"]}},
		"properties":{"a[b]":{"type":"string"},"a_b_":{"type":"string"},"free":{"type":"object"},"list":{"items":{"anyOf":[{"$ref":"#/$defs/node"}]}}}}`)
	contains(t, got, `"required":["_top"]`, "(Sent as $top.)", `"a_b_":{"type":"string"}`)
	clash := uniqueNames([]string{"a[b]", "a_b_"}, maxNameBytes)["a[b]"]
	contains(t, string(renamed.restore([]byte(`{"`+clash+`":"<","a_b_":"y","free":{"_top":1},"list":[{"next":{"_top":12345678901234567891}}]}`))),
		`{"a[b]":"<","a_b_":"y","free":{"_top":1},"list":[{"next":{"$top":12345678901234567891}}]}`)
}
