package exchange

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"agent/internal/media"
	"agent/internal/model"
	"agent/internal/transcript"
)

// NoSignature is the value that Google documents for the signature of a call that Gemini did not make.
const NoSignature = "skip_thought_signature_validator"

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// schemas maps a tool's schema to its completed form, because every request of a run has the same tools.
var schemas sync.Map

// completeSchemas returns tools with "type" and "properties" filled in, since servers require both. The
// values stay raw JSON to preserve the order of the properties, because a model writes its arguments in
// that order.
func completeSchemas(tools []model.Tool) ([]model.Tool, error) {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		if cached, ok := schemas.Load(string(tool.Schema)); ok {
			tools[i].Schema = cached.(json.RawMessage)
			continue
		}
		var own map[string]json.RawMessage
		if err := json.Unmarshal(tool.Schema, &own); err != nil {
			return nil, &model.Error{Message: fmt.Sprintf("the schema of the tool %s is not a JSON object: %v", tool.Name, err)}
		}
		fields := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
		maps.Copy(fields, own)
		tools[i].Schema, _ = transcript.JSON(fields)
		schemas.Store(string(tool.Schema), tools[i].Schema)
	}
	return tools, nil
}

// Content converts m's text, unless it is blank, and then m's files to the parts that an API takes.
func Content[P any](m model.Message, textPart func(string) P, filePart func(media.File) P) (parts []P) {
	if !IsBlank(m.Text) {
		parts = append(parts, textPart(m.Text))
	}
	for _, file := range m.Media {
		parts = append(parts, filePart(file))
	}
	return parts
}

// IsPlainCallID reports whether the Messages and Responses APIs accept id.
func IsPlainCallID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, alphanumerics+"_-") == ""
}

// NormalizeCallIDs returns messages with each invalid call ID replaced by a hash of nine letters and
// digits. It leaves the IDs of a message that has reasoning: the same model wrote that message, and the
// reasoning may refer to them.
func NormalizeCallIDs(messages []model.Message, valid func(id string) bool) []model.Message {
	return replaceCallIDs(messages, valid, true)
}

// ShortenCallIDs gives every call an ID of nine letters and digits, even in messages that have reasoning.
func ShortenCallIDs(messages []model.Message) []model.Message {
	return replaceCallIDs(messages, func(id string) bool { return len(id) == 9 && strings.Trim(id, alphanumerics) == "" }, false)
}

func replaceCallIDs(messages []model.Message, valid func(id string) bool, keepOwn bool) []model.Message {
	messages = slices.Clone(messages)
	var own bool
	fit := func(id string) string {
		if own || valid(id) {
			return id
		}
		sum := sha256.Sum256([]byte(id))
		return base32.StdEncoding.EncodeToString(sum[:])[:9]
	}
	for i := range messages {
		switch m := &messages[i]; m.Role {
		case model.Assistant:
			own, m.Calls = keepOwn && len(m.Reasoning) > 0, slices.Clone(m.Calls)
			for j := range m.Calls {
				m.Calls[j].ID = fit(m.Calls[j].ID)
			}
		case model.ToolResult:
			m.CallID = fit(m.CallID)
		}
	}
	return messages
}

// IsBlank reports whether an API would reject text as empty.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// IsImage reports whether file is an image. Any other file in a request is a PDF.
func IsImage(file media.File) bool { return strings.HasPrefix(file.Type, "image/") }

// DataURL encodes file as a data: URL.
func DataURL(file media.File) string {
	return "data:" + file.Type + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
}
