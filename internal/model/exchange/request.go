package exchange

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent/internal/media"
	"agent/internal/model"
)

const (
	// NoSignature is the value that Google documents for the signature of a call that Gemini did not make.
	NoSignature = "skip_thought_signature_validator"
	// PlainCallID matches the call IDs that the Messages and Responses APIs accept.
	PlainCallID = `^[A-Za-z0-9_-]{1,64}$`
)

// schemas caches the results of Schema, because every request of a run has the same tools.
var schemas sync.Map

// Schema returns a tool's schema with "type" and "properties" filled in, since servers require both. The
// values stay raw JSON to preserve the order of the properties, because a model writes its arguments in
// that order.
// The caller must not change the result.
func Schema(tool model.Tool) (map[string]any, error) {
	if cached, ok := schemas.Load(string(tool.Schema)); ok {
		return cached.(map[string]any), nil
	}
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(tool.Schema, &raw); err != nil {
		return nil, &model.Error{Message: fmt.Sprintf("the schema of the tool %s is not a JSON object: %v", tool.Name, err)}
	}
	schema := map[string]any{"type": "object", "properties": struct{}{}}
	for key, value := range raw {
		schema[key] = value
	}
	schemas.Store(string(tool.Schema), schema)
	return schema, nil
}

// callIDPatterns caches the compiled patterns, because a counted repeat is slow to compile.
var callIDPatterns sync.Map

// NormalizeCallIDs returns messages with each call ID that does not match pattern replaced by a hash of
// nine letters and digits. It leaves the IDs of a message that has reasoning: the same model wrote that
// message, and the reasoning may refer to them.
func NormalizeCallIDs(messages []model.Message, pattern string) []model.Message {
	return replaceCallIDs(messages, pattern, true)
}

// ShortenCallIDs gives every call an ID of nine letters and digits, even in messages that have reasoning.
func ShortenCallIDs(messages []model.Message) []model.Message {
	return replaceCallIDs(messages, `^[A-Za-z0-9]{9}$`, false)
}

func replaceCallIDs(messages []model.Message, pattern string, keepOwn bool) []model.Message {
	compiled, known := callIDPatterns.Load(pattern)
	if !known {
		compiled = regexp.MustCompile(pattern)
		callIDPatterns.Store(pattern, compiled)
	}
	fits := compiled.(*regexp.Regexp)
	messages = slices.Clone(messages)
	var own bool
	fit := func(id string) string {
		if own || fits.MatchString(id) {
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
