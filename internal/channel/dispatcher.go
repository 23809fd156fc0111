package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/store"
)

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]*$`) })

// validName reports whether name can be that of a channel or an action.
func validName(name string) bool { return len(name) <= 64 && namePattern().MatchString(name) }

// Dispatcher holds the channels that one session may send on.
type Dispatcher struct {
	workspace string
	channels  map[string]Channel
	catalogue []Listing
	// home is the Only of the Reach that the dispatcher was bound with.
	home Address
	// checkForKeys returns an error if a file holds an API key.
	checkForKeys func(media.File) error
}

// newDispatcher binds channels. It refuses a duplicate name and an invalid listing.
func newDispatcher(workspace string, channels ...Channel) (*Dispatcher, error) {
	d := &Dispatcher{workspace: workspace, channels: map[string]Channel{}}
	for _, channel := range channels {
		listing := channel.Listing()
		if err := listing.Validate(); err != nil {
			return nil, err
		}
		if d.channels[listing.Name] != nil {
			return nil, fmt.Errorf("two channels are named %s", listing.Name)
		}
		d.channels[listing.Name] = channel
		d.catalogue = append(d.catalogue, listing)
	}
	return d, nil
}

// Reach says which channels a session has, besides builtin.web.
type Reach struct {
	// Terminal adds builtin.tui.
	Terminal   bool
	Connectors []Connector
	// Only, if set, limits the session to that one conversation. The session then has
	// neither a built-in channel nor any other connector.
	Only Address
}

// Bind returns the dispatcher of a session whose attachments come from workspace.
func Bind(workspace string, session *store.Session, reach Reach) (*Dispatcher, error) {
	channels := []Channel{Web(session)}
	if reach.Terminal {
		channels = append(channels, terminal(session))
	}
	for _, connector := range reach.Connectors {
		channels = append(channels, connectorChannel{connector, session})
	}
	if reach.Only != (Address{}) {
		channels = slices.DeleteFunc(channels, func(c Channel) bool {
			return connectorOf(c) == nil || c.Listing().Name != reach.Only.Connector
		})
	}
	d, err := newDispatcher(workspace, channels...)
	if err == nil {
		d.home, d.checkForKeys = reach.Only, session.CheckForKeys
	}
	return d, err
}

// Home is the one conversation that the session is limited to, or zero if it has no such limit.
func (d *Dispatcher) Home() Address { return d.home }

// Has reports whether a channel of that name is bound.
func (d *Dispatcher) Has(name string) bool { return d.channels[name] != nil }

func (d *Dispatcher) find(name string) (Channel, error) {
	if channel := d.channels[name]; channel != nil {
		return channel, nil
	}
	var names []string
	for _, listing := range d.catalogue {
		names = append(names, listing.Name)
	}
	return nil, fmt.Errorf("there is no channel %.80q here; use %s", name, strings.Join(names, " or "))
}

// CheckQuestion returns an error if a question cannot be put to that conversation.
func (d *Dispatcher) CheckQuestion(to Address) error {
	channel, err := d.find(to.Connector)
	if err != nil {
		return err
	}
	if _, asks := connectorOf(channel).(Questioner); !asks {
		return fmt.Errorf("%s cannot show a question: ask it in a reply or a send", to.Connector)
	}
	return d.check(channel, Request{Channel: to.Connector, Destination: to.Conversation})
}

func (d *Dispatcher) check(channel Channel, req Request) error {
	if d.home != (Address{}) && req.Destination != d.home.Conversation {
		return errors.New("only this conversation can be reached from here: name no other")
	}
	return channel.Check(req)
}

// Catalogue lists the channels in the order in which they were bound.
func (d *Dispatcher) Catalogue() []Listing { return slices.Clone(d.catalogue) }

// Prepare checks a request and reads its files. It sends nothing.
func (d *Dispatcher) Prepare(req Request, origin transcript.Origin, anchor transcript.Anchor) (Message, error) {
	channel, err := d.find(req.Channel)
	if err != nil {
		return Message{}, err
	}
	req.Destination = cmp.Or(req.Destination, d.home.Conversation, origin.Session)
	if err := d.check(channel, req); err != nil {
		return Message{}, err
	}
	if strings.TrimSpace(req.Text) == "" && len(req.Attachments) == 0 {
		return Message{}, errors.New("there is nothing to send: give text, attachments or both")
	}
	if len(req.Attachments) > media.Delivery.Files {
		return Message{}, fmt.Errorf("a send takes at most %d files, and this has %d", media.Delivery.Files, len(req.Attachments))
	}
	msg := Message{Request: req, Origin: origin, Anchor: anchor}
	for _, path := range req.Attachments {
		file, err := d.load(path)
		if err != nil {
			return Message{}, err
		}
		msg.Files = append(msg.Files, file)
	}
	return msg, cmp.Or(media.Delivery.Check(msg.Files), d.checkDocuments(channel, msg))
}

// checkDocuments refuses a document that is for a visitor, that the channel does not declare, or that holds an API key.
func (d *Dispatcher) checkDocuments(channel Channel, msg Message) error {
	for _, file := range msg.Files {
		if !media.IsDocument(file.Type) {
			continue
		}
		if d.home != (Address{}) {
			return fmt.Errorf("%s is a document, and a visitor is never sent one", file.Name)
		}
		if content := channel.Listing().Content; content == nil || content.Send == nil || !slices.Contains(content.Send.FileMediaTypes, file.Type) {
			return fmt.Errorf("%s does not declare that it takes %s, so nothing was sent: show %s with channel %s",
				msg.Channel, file.Type, file.Name, transcript.WebChannel)
		}
		// The store refuses it too, but only after a connector has sent it.
		if err := d.checkForKeys(file); err != nil {
			return err
		}
	}
	return nil
}

// Send delivers a message that Prepare returned.
func (d *Dispatcher) Send(ctx context.Context, msg Message) (transcript.Delivery, error) {
	return d.channels[msg.Channel].Send(ctx, msg)
}

// NotInWorkspaceError reports an attachment that is missing, or whose path leaves the workspace.
type NotInWorkspaceError struct{ Path string }

func (e NotInWorkspaceError) Error() string {
	if filepath.IsLocal(e.Path) {
		return e.Path + " does not exist"
	}
	return fmt.Sprintf("%q is not a path inside the workspace: copy the file into .agent/out/, and send that copy", e.Path)
}

// load reads an attachment. It must be a regular file in the workspace, with no symbolic link in its path.
func (d *Dispatcher) load(path string) (media.File, error) {
	if !filepath.IsLocal(path) {
		return media.File{}, NotInWorkspaceError{path}
	}
	root, err := os.OpenRoot(d.workspace)
	if err != nil {
		return media.File{}, err
	}
	defer root.Close()

	var stat fs.FileInfo
	walked := ""
	for part := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		walked = filepath.Join(walked, part)
		stat, err = root.Lstat(walked)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return media.File{}, NotInWorkspaceError{path}
		case err != nil:
			return media.File{}, err
		case stat.Mode()&fs.ModeSymlink != 0:
			return media.File{}, fmt.Errorf("%s is a symbolic link, which a send does not follow: copy the file to .agent/out/", walked)
		}
	}
	if !stat.Mode().IsRegular() {
		return media.File{}, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := root.Open(walked)
	if err != nil {
		return media.File{}, err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(stat, opened) {
		return media.File{}, fmt.Errorf("%s was replaced while it was being read", path)
	}
	return media.Delivery.Read(path, file)
}
