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
	// NoSignature is what Google documents as the signature of a call that Gemini did not make.
	NoSignature = "skip_thought_signature_validator"
	// PlainCallID is the pattern of the call IDs that Anthropic and Responses take.
	PlainCallID = `^[A-Za-z0-9_-]{1,64}$`
)

// Schema returns all of a tool's schema, with the two keys that servers insist on.
// The values stay raw to keep the order of the properties, which is the order in
// which a model writes them.
func Schema(tool model.Tool) (map[string]any, error) {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(tool.Schema, &raw); err != nil {
		return nil, &model.Error{Message: fmt.Sprintf("the schema of the tool %s is not a JSON object: %v", tool.Name, err)}
	}
	schema := map[string]any{"type": "object", "properties": struct{}{}}
	for key, value := range raw {
		schema[key] = value
	}
	return schema, nil
}

// callIDPatterns spares each round the compiling of a counted repeat, which is slow.
var callIDPatterns sync.Map

// FitCallIDs returns messages with each call ID that does not match pattern
// replaced by nine letters and digits, the same ones every time. A message with
// reasoning is the model's own, and its reasoning may refer to its IDs.
func FitCallIDs(messages []model.Message, pattern string) []model.Message {
	return fitCallIDs(messages, pattern, true)
}

// ShortenCallIDs gives every call an ID of nine letters and digits, the model's own calls too.
func ShortenCallIDs(messages []model.Message) []model.Message {
	return fitCallIDs(messages, `^[A-Za-z0-9]{9}$`, false)
}

func fitCallIDs(messages []model.Message, pattern string, spareOwn bool) []model.Message {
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
			own, m.Calls = spareOwn && len(m.Reasoning) > 0, slices.Clone(m.Calls)
			for j := range m.Calls {
				m.Calls[j].ID = fit(m.Calls[j].ID)
			}
		case model.ToolResult:
			m.CallID = fit(m.CallID)
		}
	}
	return messages
}

// Blank says whether an API would refuse text as empty.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// IsImage tells an image from a PDF.
func IsImage(file media.File) bool { return strings.HasPrefix(file.Type, "image/") }

// DataURL returns file as a URL that holds it.
func DataURL(file media.File) string {
	return "data:" + file.Type + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
}
