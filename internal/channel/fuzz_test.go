package channel

import (
	"bytes"
	"encoding/json"
	"mime"
	"testing"
)

func FuzzAValidListingKeepsItsBoundsAndCanBeUsed(f *testing.F) {
	f.Add([]byte(`{"name":"room","content_capabilities":{"receive":{"via":"host","text":true},`+
		`"send":{"file_media_types":["image/svg+xml"],"max_files":3},"render":{"playback":"browser_dependent"}}}`), []byte(`{}`))
	for _, schema := range []string{
		`{"type":"object","properties":{"a":{"$ref":"#/$defs/b"}},"$defs":{"b":{"items":{"type":"object"},"pattern":"a"}}}`,
		`{"$ref":"#"}`, `{"properties":{"a":{"allOf":[{"$ref":"#/properties/a"}]}}}`, `{"$dynamicAnchor":"a","$dynamicRef":"#a"}`,
	} {
		f.Add([]byte(`{"name":"room","actions":[{"name":"a","schema":`+schema+`}]}`), []byte(`{"a":[{"a":"b"}]}`))
	}
	f.Fuzz(func(t *testing.T, declared, arguments []byte) {
		var listing, again Listing
		if json.Unmarshal(declared, &listing) != nil || listing.Validate() != nil {
			return
		}
		listed, err := json.Marshal(listing)
		if err == nil {
			err = json.Unmarshal(listed, &again)
		}
		if relisted, _ := json.Marshal(again); err != nil || !bytes.Equal(listed, relisted) {
			t.Fatalf("%s is listed as %s, and then as %s, %v", declared, listed, relisted, err)
		}
		if descriptor, _ := json.Marshal(listing.Content); len(descriptor) > maxDescriptorBytes || len(listing.Actions) > maxActions {
			t.Fatalf("%s is too large", listed)
		}
		if listing.Content != nil && listing.Content.Send != nil {
			for _, name := range listing.Content.Send.FileMediaTypes {
				if parsed, _, err := mime.ParseMediaType(name); err != nil || parsed != name {
					t.Errorf("%q passes for a media type", name)
				}
			}
		}
		var value any
		_ = json.Unmarshal(arguments, &value)
		for _, action := range listing.Actions {
			schema, err := action.resolve()
			if err != nil {
				t.Fatal(err)
			}
			_ = schema.Validate(value) // it must come back, with either verdict
		}
	})
}
