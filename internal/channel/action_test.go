package channel

import (
	"fmt"
	"strings"
	"testing"
)

func TestActionsAreBoundedInNumberAndSize(t *testing.T) {
	for _, c := range []struct {
		count, size int
		want        string
	}{{32, 8 << 10, "<nil>"}, {33, 2, "the limit is 32"}, {100_000, 2, "the limit is 32"}, {1, 8<<10 + 1, "more than 8192 bytes"}} {
		var actions []Action
		for i := range c.count {
			actions = append(actions, Action{fmt.Sprint("a", i), strings.Repeat("x", c.size-2), []byte("{}")})
		}
		if got := fmt.Sprint(validateActions(actions)); !strings.Contains(got, c.want) {
			t.Errorf("%d actions of %d bytes give %s", c.count, c.size, got)
		}
	}
}

func TestAnActionsSchemaMayReferToItsPartsButNotInALoop(t *testing.T) {
	for schema, valid := range map[string]bool{
		`{"$id":"https://a.example/s","properties":{"a":{"$ref":"#/$defs/b"},"$ref":{}},"$defs":{"b":{}}}`: true,
		`{"properties":{"a":{"anyOf":[true]},"b":{"$ref":"#/properties/a/anyOf/0"}}}`:                      true,
		`{"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"not":{"$ref":"#/$defs/a"}}}}`:                            false,
	} {
		if err := validateActions([]Action{{Name: "a", Schema: []byte(schema)}}); (err == nil) != valid {
			t.Errorf("%s gives %v", schema, err)
		}
	}
}
