// Package model is the harness's view of a language model. Each API has a
// sub-package that implements Model on its vendor's SDK.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Model answers one request. It may leave out what a server has refused and ask
// again, but it never sends the same request twice: retrying is the harness's job.
type Model interface {
	// Stream calls onDelta, on the caller's goroutine, for each piece of the
	// reply. A reply that did not reach its end is an error, and none of its
	// calls is returned. Once ctx is done, the error is ctx's.
	Stream(ctx context.Context, req Request, onDelta func(transcript.Delta)) (Reply, error)
}

// Request is valid for every API: no message is empty, and each call is
// answered, in order, by the tool messages that follow its assistant message.
type Request struct {
	// Session names the conversation, so that a provider can find its cache. It may be empty.
	Session  string
	System   string
	Messages []Message
	Tools    []Tool
	// Room is about how many tokens the context window has left for the reply, or
	// zero if that is unknown. A request never asks for a longer reply.
	Room int
}

// Role says whose a Message is.
type Role string

// The roles of a Message.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one turn of the conversation.
type Message struct {
	Role Role
	Text string
	// Media belongs to a user or a tool message, and is sized for a model.
	Media []media.File
	// Reasoning and Calls belong to an assistant message. Reasoning is present
	// only when this same model wrote it.
	Reasoning []transcript.Reasoning
	Calls     []transcript.Call
	// CallID and Failed belong to a tool message.
	CallID string
	Failed bool
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Reply is a finished answer.
type Reply struct {
	Text      string
	Reasoning []transcript.Reasoning
	// Calls are as the model wrote them: an ID may be empty or repeated, and
	// Arguments may be empty or not JSON at all.
	Calls []transcript.Call
	Usage transcript.Usage
	// Truncated means that the model ran into its output limit.
	Truncated bool
}

// Fault says what can be done about an Error.
type Fault int

// The faults of an Error.
const (
	// Permanent will happen again: a bad key, a wrong URL, a rejected request.
	Permanent Fault = iota
	// Transient may pass: a busy server, a cut stream or a silent one.
	Transient
	// Overflow means that the request exceeds the context window.
	Overflow
	// BadMedia means that the server would not take an image or a PDF.
	BadMedia
)

// Error is a failed request.
type Error struct {
	Fault Fault
	// Code is what a script is told. Empty means transcript.ProviderError.
	Code transcript.ErrorCode
	// Message is one line for the user: what happened and what to do. It never holds a key.
	Message string
	// RetryAfter is the wait that the server asked for, if it did.
	RetryAfter time.Duration
	// Costly says that the attempt waited out the stream timeout, or made a reply that is paid for.
	Costly bool
	// Cause is the server's whole refusal, for the adapter to learn from. It may
	// hold a key, and is never shown.
	Cause error
}

func (e *Error) Error() string { return e.Message }

// ErrorCode makes an Error a transcript.Failure.
func (e *Error) ErrorCode() transcript.ErrorCode { return cmp.Or(e.Code, transcript.ProviderError) }
