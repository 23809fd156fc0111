package mcp

import (
	"encoding/json"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// largeBytes is the size above which a call's answer is decoded here. The SDK scans a message
// many times over and builds a tree of its structured content, which takes seconds at tens of megabytes.
const largeBytes = 1 << 20

// largePart is one part of a large answer's content.
type largePart struct {
	Type, Text, URI, Name, MIMEType, Description string
	Data                                         []byte
	Resource                                     *sdk.ResourceContents
}

// decodeLarge returns the answer in a large response to a call, and a response with an empty
// answer for the SDK to read in its place. For any other message it returns nil and the message.
func decodeLarge(message []byte) (answer *sdk.CallToolResult, forSDK []byte) {
	var response struct {
		ID     json.Number
		Result struct {
			Content           []largePart
			StructuredContent json.RawMessage
			IsError           bool
		}
	}
	result := &response.Result
	if len(message) <= largeBytes || json.Unmarshal(message, &response) != nil || response.ID == "" ||
		len(result.Content) == 0 && result.StructuredContent == nil {
		return nil, message
	}
	answer = &sdk.CallToolResult{IsError: result.IsError}
	for _, part := range result.Content {
		answer.Content = append(answer.Content, part.content())
	}
	if len(result.StructuredContent) > largeBytes {
		answer.StructuredContent = result.StructuredContent
	} else {
		decodeExactly(result.StructuredContent, &answer.StructuredContent)
	}
	return answer, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"content":[]}}`, response.ID)
}

// content returns nil for a part of an unknown kind.
func (p largePart) content() sdk.Content {
	switch p.Type {
	case "text":
		return &sdk.TextContent{Text: p.Text}
	case "image":
		return &sdk.ImageContent{Data: p.Data}
	case "audio":
		return &sdk.AudioContent{Data: p.Data}
	case "resource_link":
		return &sdk.ResourceLink{URI: p.URI, Name: p.Name, MIMEType: p.MIMEType, Description: p.Description}
	case "resource":
		return &sdk.EmbeddedResource{Resource: p.Resource}
	}
	return nil
}
