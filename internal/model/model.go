// Package model defines the interface through which the harness talks to a language model, and the
// request, reply and error types that are the same for every provider.
//
// Each API has an adapter in a sub-package (chat, responses, anthropic, gemini), and package registry
// picks the adapter for an endpoint. The adapters share package exchange, which sends a request and reads
// its stream, and package connect, which adds the credentials.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Model answers one request. If the server rejects an optional field, a Model may send the request again
// without that field. It never sends the same request twice, because retrying is the harness's job.
type Model interface {
	// Stream calls onDelta, on the caller's goroutine, for each piece of the reply. If the reply ends
	// early, Stream returns an error and none of the reply's calls. If ctx is done, Stream returns
	// ctx.Err().
	Stream(ctx context.Context, req Request, onDelta func(transcript.Delta)) (Reply, error)
}

// Request is a conversation to send to a model. It must be valid for every API: no message is empty, and
// each call is answered, in order, by the tool messages that follow its assistant message.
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

// Role says who wrote a Message.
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
	// Media is set only on user and tool messages. Its images are already resized for a model.
	Media []media.File
	// Reasoning and Calls are set only on assistant messages. Reasoning is set only if the model that gets
	// this request wrote it.
	Reasoning []transcript.Reasoning
	Calls     []transcript.Call
	// CallID and Failed are set only on tool messages.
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

// Fault is the kind of an Error, which tells the harness how it can recover.
type Fault int

// The faults of an Error.
const (
	// Permanent means that a retry would fail too: a bad key, a wrong URL, a rejected request.
	Permanent Fault = iota
	// Transient means that a retry may succeed: the server was busy, or its stream broke off or stalled.
	Transient
	// Overflow means that the request exceeds the context window.
	Overflow
	// BadMedia means that the server rejected an image or a PDF.
	BadMedia
)

// Error is a failed request.
type Error struct {
	Fault Fault
	// Code is the error code in JSON events. Empty means transcript.ProviderError.
	Code transcript.ErrorCode
	// Message is one line for the user: what happened and what to do. It never holds a key.
	Message string
	// RetryAfter is the wait that the server asked for, if it did.
	RetryAfter time.Duration
	// Costly reports that the attempt took the whole stream timeout or produced output that is billed. The
	// harness retries such failures less often.
	Costly bool
	// Cause is the server's full error response, from which the adapter learns what to leave out. It may
	// contain a key, so it is never shown.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// ErrorCode makes an Error a transcript.Failure.
func (e *Error) ErrorCode() transcript.ErrorCode { return cmp.Or(e.Code, transcript.ProviderError) }
