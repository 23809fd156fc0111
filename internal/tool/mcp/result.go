package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/media"
	"agent/internal/rawjson"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// resultBuilder collects the parts of a call's answer.
type resultBuilder struct {
	// stem starts the name of each file.
	stem  string
	lines []string
	media []media.Attachment
	// failed is set for an error, which carries no files.
	failed bool
	// forModel is set for the content of a message, which carries only the files that a model can take.
	forModel bool
	// structured is the answer's structured content. It is set to nil if a text or a file turns out to repeat it.
	structured []byte
}

// convertResult turns a server's answer into files and text. The caller limits the text's length.
func convertResult(name string, answer *sdk.CallToolResult) tool.Result {
	r := resultBuilder{stem: fmt.Sprintf("%.64s", sanitizeName(name)), failed: answer.IsError}
	if raw, undecoded := answer.StructuredContent.(json.RawMessage); undecoded {
		r.structured = raw
	} else if answer.StructuredContent != nil {
		r.structured = encode(answer.StructuredContent)
	}
	for _, content := range answer.Content {
		r.add(content)
	}
	if r.structured != nil {
		r.lines = append(r.lines, string(r.structured))
	}
	return tool.Result{Text: strings.Join(r.lines, "\n"), Media: r.media}
}

func (r *resultBuilder) add(content sdk.Content) {
	switch c := content.(type) {
	case *sdk.TextContent:
		r.addText(c.Text)
	case *sdk.ImageContent:
		r.addFile(c.Data)
	case *sdk.AudioContent:
		r.addFile(c.Data)
	case *sdk.ResourceLink:
		r.note("Link: %s", strings.Join(strings.Fields(strings.Join([]string{c.URI, c.Name, c.MIMEType, c.Description}, " ")), " "))
	case *sdk.EmbeddedResource:
		r.addResource(c.Resource)
	default:
		r.note("A part of an unknown kind is left out")
	}
}

// encode marshals a value that was decoded from JSON, which cannot fail.
func encode(value any) []byte {
	text, _ := transcript.JSON(value)
	return text
}

func (r *resultBuilder) note(format string, args ...any) {
	r.lines = append(r.lines, "["+fmt.Sprintf(format, args...)+"]")
}

// addText adds a text part. It drops the structured content if that is the same JSON, or only wraps the text in
// a field, as with most servers. Large JSON is only compared byte for byte.
func (r *resultBuilder) addText(text string) {
	r.lines = append(r.lines, text)
	if r.structured == nil {
		return
	}
	const wrapperBytes = len(`{"content":}`)
	var value any
	quoted := encode(text)
	if text == string(r.structured) ||
		len(text) <= largeBytes && rawjson.DecodeExactly([]byte(text), &value) && bytes.Equal(encode(value), r.structured) ||
		len(r.structured) <= len(quoted)+wrapperBytes && bytes.Contains(r.structured, quoted) {
		r.structured = nil
	}
}

func (r *resultBuilder) addResource(resource *sdk.ResourceContents) {
	if resource == nil {
		return
	}
	r.note("Resource: %s", tool.Clip(resource.URI, 500))
	switch {
	case len(resource.Blob) == 0:
		r.addText(resource.Text)
	case utf8.Valid(resource.Blob) && !bytes.Contains(resource.Blob, []byte{0}) && !slices.Contains(media.Model.Types, media.TypeOf(resource.Blob)):
		r.addText(string(resource.Blob))
	default:
		r.addFile(resource.Blob)
	}
}

// addFile attaches a file. Its type is detected from its bytes, whatever type the server declares.
func (r *resultBuilder) addFile(data []byte) {
	if len(data) > 0 && bytes.Contains(r.structured, base64.StdEncoding.AppendEncode(nil, data[:min(len(data), 48)])) {
		r.structured = nil
	}
	if r.failed {
		r.note("A file is left out, since the call failed")
		return
	}
	file := media.File{Name: r.stem, Type: media.TypeOf(data), Data: data}
	if len(r.media) > 0 {
		file.Name += fmt.Sprintf("-%d", len(r.media)+1)
	}
	if kind := mimetype.Lookup(file.Type); kind != nil {
		file.Name += kind.Extension()
	}
	limits, files := media.Delivery, []media.File{file}
	limits.Types = slices.Compact(slices.Sorted(slices.Values(slices.Concat(media.Playable, media.Model.Types))))
	if r.forModel {
		limits = media.Model
	}
	for _, earlier := range r.media {
		files = append(files, earlier.File)
	}
	attachment, err := media.Attachment{File: file}, limits.Check(files)
	if err == nil && slices.Contains(media.Model.Types, file.Type) {
		attachment, err = media.Attach(file)
	}
	if err != nil {
		r.note("A file is left out: %v", err)
		return
	}
	r.media = append(r.media, attachment)
	r.note("Attached: %s, %s, %s", file.Name, file.Type, media.Size(int64(len(data))))
}

// fileNotes returns the numbers of the lines that addFile wrote in a result's final text.
func fileNotes(result tool.Result) (numbers []int) {
	for i, line := range strings.Split(result.Text, "\n") {
		if len(result.Media) > 0 && strings.HasPrefix(line, "[Attached: ") {
			numbers = append(numbers, i)
		}
	}
	return numbers
}
