package mcp

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestResults(t *testing.T) {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	picture := &sdk.ImageContent{MIMEType: "image/jpeg", Data: encoded.Bytes()}
	sound := []byte("RIFF\x24\x00\x00\x00WAVEfmt \x10\x00\x00\x00")
	text := func(s string) sdk.Content { return &sdk.TextContent{Text: s} }
	blob := func(data []byte) sdk.Content {
		return &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "demo://a", Blob: data}}
	}
	type parts = []sdk.Content
	for name, test := range map[string]struct {
		content    parts
		structured any
		// text has * for what may be anything.
		text, files string
	}{
		"structured alone":   {structured: map[string]any{"a": "<b>"}, text: `{"a":"<b>"}`},
		"structured beside":  {content: parts{text("ok")}, structured: map[string]any{"state": "ok", "n": 1}, text: "ok\n" + `{"n":1,"state":"ok"}`},
		"structured as text": {content: parts{text(`{"b": 1, "a": 2}`)}, structured: map[string]any{"a": 2, "b": 1}, text: `{"b": 1, "a": 2}`},
		"text in a field":    {content: parts{text("a\nb")}, structured: map[string]any{"content": "a\nb"}, text: "a\nb"},
		"link":               {content: parts{&sdk.ResourceLink{URI: "demo://a", Name: "A"}}, text: "[Link: demo://a A]"},
		"resource": {
			content: parts{&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "demo://a", Text: "words"}}},
			text:    "[Resource: demo://a]\nwords",
		},
		"text in a blob": {content: parts{blob([]byte("words"))}, text: "[Resource: demo://a]\nwords"},
		"unknown blob":   {content: parts{blob([]byte{0, 1, 2})}, text: "[Resource: demo://a]\n[A file is left out: *]"},
		"pdf":            {content: parts{blob([]byte("%PDF-1.4\n"))}, text: "*[Attached: get.pdf, application/pdf, 9 B]", files: "get.pdf"},
		"image":          {content: parts{picture}, structured: map[string]any{"data": picture.Data}, text: "[Attached: get.png, image/png, * B]", files: "get.png"},
		"bad checksum":   {content: parts{&sdk.ImageContent{Data: slices.Concat(picture.Data[:33], []byte("\x00\x00\x00\x01tEXtx0000"), picture.Data[33:])}}, text: "[Attached: *", files: "get.png"},
		"cut image":      {content: parts{&sdk.ImageContent{Data: picture.Data[:40]}}, text: "[A file is left out: get.png *]"},
		"svg": {
			content: parts{&sdk.ImageContent{MIMEType: "image/png", Data: []byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`)}},
			text:    "[A file is left out: get.svg *]",
		},
		"large sound": {content: parts{&sdk.AudioContent{Data: append(sound, make([]byte, 20<<20)...)}}, text: "[A file is left out: *make it smaller]"},
		"many files": {
			content: parts{picture, &sdk.AudioContent{Data: sound}, picture, picture},
			text:    "*at most 3 are accepted at once]", files: "get.png get-2.wav get-3.png",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sdk.NewServer(&sdk.Implementation{Name: "results"}, nil)
			s.AddTool(&sdk.Tool{Name: "get", InputSchema: map[string]any{"type": "object"}},
				func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
					return &sdk.CallToolResult{Content: test.content, StructuredContent: test.structured}, nil
				})
			result, err := start(t, listen(t, handler(t, s))).prepare("get", "").Run(t.Context())
			before, after, wild := strings.Cut(test.text, "*")
			if err != nil || !wild && result.Text != before || !strings.HasPrefix(result.Text, before) || !strings.HasSuffix(result.Text, after) {
				t.Errorf("got %q and %v", result.Text, err)
			}
			var files []string
			for _, file := range result.Media {
				files = append(files, file.Name)
			}
			if got := strings.Join(files, " "); got != test.files {
				t.Errorf("the files are %q", got)
			}
			if notes := result.Details.FileNotes; len(notes) != len(files) {
				t.Errorf("the lines %v announce %d files", notes, len(files))
			}
		})
	}
}
