package gemini

import (
	"bytes"
	"encoding/json"
	"testing"

	"google.golang.org/genai"
)

func TestEveryFieldOfARequestIsOneOfTheSDKs(t *testing.T) {
	file := part{File: &blob{[]byte("data"), "image/png"}}
	ours, err := json.Marshal(request{
		System: &content{Parts: []part{{Text: "system"}}},
		Tools:  []toolSet{{[]function{{"read", "Reads.", []byte(`{"type":"object"}`)}}}},
		Config: generationConfig{100, new(0.5), &thinkingConfig{true, new(10), "LOW"}},
		Contents: []content{
			{modelRole, []part{{Text: "hm", Thought: true, Signature: "c2ln"}, {Call: &call{"c", "read", []byte(`{"a":1}`)}}}},
			{userRole, []part{file, {Result: &result{"c", "read", map[string]string{"output": "text"}, []part{file}}}}},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	var theirs struct {
		SystemInstruction *genai.Content
		Tools             []genai.Tool
		GenerationConfig  genai.GenerationConfig
		Contents          []genai.Content
	}
	decoder := json.NewDecoder(bytes.NewReader(ours))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&theirs); err != nil {
		t.Errorf("%v in %s", err, ours)
	}
}
