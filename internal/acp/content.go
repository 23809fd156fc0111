package acp

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
)

// messageOf turns a prompt into a message. A link to a file becomes an @ mention, which the
// rules apply to. The text of an embedded resource follows what the user wrote.
func messageOf(blocks []sdk.ContentBlock, dir string) (session.Submit, error) {
	message := session.Submit{Source: transcript.FromEditor}
	var text, embedded string
	for i, block := range blocks {
		var err error
		switch {
		case block.Text != nil && i > 0 && blocks[i-1].Text != nil:
			text = joinWith(text, "\n", block.Text.Text)
		case block.Text != nil:
			text = joinWith(text, " ", block.Text.Text)
		case block.ResourceLink != nil:
			text = joinWith(text, " ", mention(block.ResourceLink.Uri, dir))
		case block.Image != nil:
			name := fmt.Sprintf("image-%d.%s", len(message.Files)+1, path.Base(block.Image.MimeType))
			message.Files, err = appendFile(message.Files, name, block.Image.Data)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			name := resourceName(resource.Uri, dir)
			text = joinWith(text, " ", name)
			embedded += fmt.Sprintf("\n\n%s, as the editor has it:\n%s", name, fenced(resource.Text))
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			resource := block.Resource.Resource.BlobResourceContents
			message.Files, err = appendFile(message.Files, filepath.Base(resourceName(resource.Uri, dir)), resource.Blob)
		default:
			err = session.Errorf(session.Unsupported, "a prompt can hold text, images, PDFs and links, and this one holds something else, such as audio")
		}
		if err != nil {
			return message, err
		}
	}
	message.Text = text + embedded
	return message, nil
}

// joinWith puts separator between two texts, unless one is empty or has white space at that end.
func joinWith(before, separator, after string) string {
	const space = " \t\r\n"
	if before == "" || after == "" || strings.TrimRight(before, space) != before || strings.TrimLeft(after, space) != after {
		return before + after
	}
	return before + separator + after
}

func appendFile(files []media.File, name, encoded string) ([]media.File, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, badRequest("%s is not valid base64: %w", name, err)
	}
	return append(files, media.File{Name: name, Type: media.TypeOf(data), Data: data}), nil
}

// localFile returns the path in a file: URI, relative to dir if it is inside, and the part that the URI
// selects, such as " (L10:20)". The path is empty for any other URI.
func localFile(uri, dir string) (name, part string) {
	link, err := url.Parse(uri)
	switch {
	case err != nil && strings.HasPrefix(uri, "file:///"): // Some editors do not escape a % in the path.
		link = &url.URL{Path: strings.TrimPrefix(uri, "file://")}
	case err != nil || link.Scheme != "file" || link.Host != "" && link.Host != "localhost":
		return "", ""
	}
	name = filepath.FromSlash(link.Path)
	if name != "" && filepath.VolumeName(name[1:]) != "" { // as in /C:/src
		name = name[1:]
	}
	if relative, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	if link.Fragment != "" {
		part = " (" + link.Fragment + ")"
	}
	return name, part
}

func resourceName(uri, dir string) string {
	if name, part := localFile(uri, dir); name != "" {
		return name + part
	}
	return uri
}

func mention(uri, dir string) string {
	name, part := localFile(uri, dir)
	switch {
	case name == "":
		return uri
	case strings.ContainsAny(name, " \t"):
		return `@"` + name + `"` + part
	}
	return "@" + name + part
}
