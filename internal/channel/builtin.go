package channel

import (
	"context"
	"errors"
	"fmt"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/store"
)

// builtin delivers by committing to a session's journal, which the views follow.
type builtin struct {
	name    string
	files   bool
	session *store.Session
}

// terminal returns builtin.tui, which shows text in the session's terminal.
func terminal(session *store.Session) Channel {
	return builtin{transcript.TerminalChannel, false, session}
}

// Web returns builtin.web, which shows text, media and documents in the companion.
func Web(session *store.Session) Channel {
	return builtin{transcript.WebChannel, true, session}
}

func (b builtin) Listing() Listing {
	text := Content{Text: true, FileMediaTypes: []string{}}
	listing := Listing{Name: b.name, Capabilities: []string{"send_text"}, Content: &Descriptor{
		Receive: &Receive{Via: "host", Content: text},
		Send:    &Send{Content: text},
		Render:  &Render{Content: text},
	}}
	if b.files {
		limits := media.Delivery
		all := Content{Text: true, FileMediaTypes: limits.Types}
		listing.Capabilities = append(listing.Capabilities, "send_files")
		listing.Content.Send = &Send{all, new(int64(limits.Files)), &limits.FileBytes, &limits.TotalBytes}
		listing.Content.Render = &Render{all, "browser_dependent"}
	}
	return listing
}

func (b builtin) Check(req Request) error {
	switch {
	case len(req.Attachments) > 0 && !b.files:
		return b.refuseFiles()
	case req.ThreadID != "" || req.ReplyTo != "":
		return fmt.Errorf("%s has no threads or replies: leave out thread_id and reply_to", b.name)
	case req.Destination != b.session.ID():
		return fmt.Errorf("%s delivers only to this session: leave out destination", b.name)
	case b.session.Info().Trashed:
		return errors.New("the session is in the trash")
	}
	return nil
}

func (b builtin) refuseFiles() error {
	return fmt.Errorf("%s shows only text, so nothing was sent: send files with channel %s, by calling channel_send again", b.name, transcript.WebChannel)
}

// Send checks the message again, because an approval may have taken any length of time. The store also
// checks that the call which sends it is still running.
func (b builtin) Send(ctx context.Context, msg Message) (transcript.Delivery, error) {
	err := errors.Join(ctx.Err(), b.Check(msg.Request))
	switch {
	case err != nil:
		return transcript.Delivery{}, err
	case len(msg.Files) > 0 && !b.files:
		return transcript.Delivery{}, b.refuseFiles()
	case msg.Origin.Session != b.session.ID():
		return transcript.Delivery{}, errors.New("the send comes from another session")
	}
	delivery := transcript.Delivery{Channel: b.name, Text: msg.Text, Origin: msg.Origin, Anchor: msg.Anchor, Key: msg.Key}
	return b.session.Deliver(delivery, msg.Files)
}

func (b builtin) Listen(context.Context, Inbox) error { return cannotListen(b.name) }

func cannotListen(name string) error {
	return fmt.Errorf("%s cannot listen: the host admits its input", name)
}
