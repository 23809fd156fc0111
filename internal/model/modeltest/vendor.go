package modeltest

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

// Vendor applies rules that only some servers have. It returns the status and the message with which that
// server refuses the request, or a zero status to accept it.
type Vendor func(Request) (status int, message string)

// Refusing is a server that refuses any request with a JSON field of that name.
func Refusing(field string, status int, message string) Vendor {
	return func(req Request) (int, string) {
		if req.Has(field) {
			return status, message
		}
		return 0, ""
	}
}

// Has reports whether the body has a JSON field of that name, at any depth.
func (r Request) Has(field string) bool { return bytes.Contains(r.Body, []byte(`"`+field+`":`)) }

var mistralCallID = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)

// Mistral refuses fields that it does not know, a user's message straight after a
// tool's, and any call ID but one of nine letters and digits.
func Mistral(req Request) (int, string) {
	for _, field := range []string{"stream_options", "max_completion_tokens", "reasoning_content"} {
		if req.Has(field) {
			return http.StatusUnprocessableEntity, `{"detail":[{"type":"extra_forbidden","loc":["body","` + field + `"],"msg":"Extra inputs are not permitted"}]}`
		}
	}
	for i, m := range req.Messages {
		if i > 0 && m.Role == "user" && req.Messages[i-1].Role == "tool" {
			return http.StatusBadRequest, "Unexpected role 'user' after role 'tool'"
		}
		if m.Role == "tool" && !mistralCallID.MatchString(m.CallID) {
			return http.StatusBadRequest, "Tool call id was " + m.CallID + " but must be a-z, A-Z, 0-9, with a length of 9."
		}
	}
	return 0, ""
}

// Moonshot refuses an enum with no type, and calls that come back without reasoning.
func Moonshot(req Request) (int, string) {
	for _, schema := range req.schemas {
		if err := walkSchema(schema, enumsHaveTypes); err != nil {
			return http.StatusBadRequest, fmt.Sprintf("tools.function.parameters is not a valid moonshot flavored json schema, details: <%v>", err)
		}
	}
	if i := slices.IndexFunc(req.Messages, func(m Message) bool { return len(m.Calls) > 0 && m.Reasoning == "" }); i >= 0 {
		return http.StatusBadRequest, fmt.Sprint("thinking is enabled but reasoning_content is missing in assistant tool call message at index ", i)
	}
	return 0, ""
}

// Ollama takes images, but no PDF.
func Ollama(req Request) (int, string) {
	if slices.ContainsFunc(req.Messages, func(m Message) bool { return len(m.PDFs) > 0 }) {
		return http.StatusBadRequest, "invalid message format"
	}
	return 0, ""
}

// OpenRouter is an account whose credit covers so many tokens of output. A request
// that sets no limit is taken to ask for the model's maximum.
func OpenRouter(affordable int) Vendor {
	return func(req Request) (int, string) {
		requested := cmp.Or(req.Limit, 65536)
		if requested <= affordable {
			return 0, ""
		}
		return http.StatusPaymentRequired, fmt.Sprintf("This request requires more credits, or fewer max_tokens. "+
			"You requested up to %d tokens, but can only afford %d.", requested, affordable)
	}
}

// VLLM refuses a request whose input and output limit together exceed window.
func VLLM(window int) Vendor {
	return func(req Request) (int, string) {
		input := Step{}.usage(req).Input
		if input+req.Limit <= window {
			return 0, ""
		}
		return http.StatusBadRequest, fmt.Sprintf("'max_tokens' or 'max_completion_tokens' is too large: %[1]d. This model's maximum context "+
			"length is %[2]d tokens and your request has %[3]d input tokens (%[1]d > %[2]d - %[3]d).", req.Limit, window, input)
	}
}
