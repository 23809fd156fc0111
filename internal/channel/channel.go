// Package channel carries explicit deliveries: text and files that the agent
// sends somewhere on purpose. An ordinary reply never passes through here.
//
// A Channel is a place to send to. The built-in channels deliver by committing to
// the session's journal, which the terminal and the page follow. A Connector
// reaches people elsewhere, and hands their messages to the host through an Inbox.
// Bind gives a session its Dispatcher, which the channel tools use: Prepare checks
// a send and reads its files, and Send delivers exactly those bytes.
package channel

import (
	"context"
	"fmt"
	"slices"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Channel is a place to send to.
type Channel interface {
	// Listing must not change once the channel is bound.
	Listing() Listing
	// Check returns the error that Send would, before any file is read or anyone is asked to approve.
	Check(req Request) error
	// Send makes one attempt, and delivers the whole message or none of it. If it returns a Delivery, that
	// delivery exists, even if ctx was cancelled meanwhile.
	Send(ctx context.Context, msg Message) (transcript.Delivery, error)
	// Listen hands incoming messages to inbox until ctx ends. The dispatcher never
	// calls it: sending does not depend on a listener.
	Listen(ctx context.Context, inbox Inbox) error
}

// Listing is a channel's entry in the catalogue.
type Listing struct {
	Name         string   `json:"name"`
	Capabilities []string `json:"capabilities"`
	// Content is nil if the channel does not declare what content it takes. Nothing can be assumed then.
	Content *Descriptor `json:"content_capabilities,omitempty"`
	Actions []Action    `json:"actions,omitempty"`
}

// Validate returns an error if a channel with this listing cannot be bound.
func (l Listing) Validate() error {
	if !validName(l.Name) {
		return fmt.Errorf("%.80q is not a valid name for a channel", l.Name)
	}
	if l.Content != nil {
		if err := l.Content.validate(); err != nil {
			return fmt.Errorf("the descriptor of channel %s is invalid: %w", l.Name, err)
		}
	}
	if err := validateActions(l.Actions); err != nil {
		return fmt.Errorf("channel %s cannot be used: %w", l.Name, err)
	}
	return nil
}

// Receives reports whether the channel declares that people can write back on it.
func (l Listing) Receives() bool {
	return slices.Contains(l.Capabilities, "receive") || l.Content != nil && l.Content.Receive != nil
}

// Request is a send as the model asks for it.
type Request struct {
	Channel string `json:"channel"`
	Text    string `json:"text"`
	// Attachments are paths relative to the workspace.
	Attachments []string `json:"attachments"`
	Destination string   `json:"destination"`
	ThreadID    string   `json:"thread_id"`
	ReplyTo     string   `json:"reply_to"`
}

// Message is a checked request with its files read, so that the bytes shown for
// approval are the bytes sent.
type Message struct {
	Request
	Files  []media.File
	Origin transcript.Origin
	Anchor transcript.Anchor
	// Key is the retry key of a script's delivery. Sending again with the same key delivers nothing new.
	Key string
}
