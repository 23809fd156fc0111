package channel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,63}$`)

// Dispatcher holds the channels that one session may send on.
type Dispatcher struct {
	workspace string
	channels  map[string]Channel
	catalogue []Listing
}

// NewDispatcher binds channels, whose files come from workspace. It refuses a
// name that is taken and a descriptor that is out of bounds.
func NewDispatcher(workspace string, channels ...Channel) (*Dispatcher, error) {
	d := &Dispatcher{workspace: workspace, channels: map[string]Channel{}}
	for _, channel := range channels {
		listing := channel.Listing()
		if !validName.MatchString(listing.Name) {
			return nil, fmt.Errorf("%.80q is not a valid name for a channel", listing.Name)
		}
		if d.channels[listing.Name] != nil {
			return nil, fmt.Errorf("two channels are named %s", listing.Name)
		}
		if listing.Content != nil {
			if err := listing.Content.validate(); err != nil {
				return nil, fmt.Errorf("the descriptor of channel %s is invalid: %w", listing.Name, err)
			}
		}
		d.channels[listing.Name] = channel
		d.catalogue = append(d.catalogue, listing)
	}
	return d, nil
}

// Catalogue lists the channels in the order in which they were bound.
func (d *Dispatcher) Catalogue() []Listing { return slices.Clone(d.catalogue) }

// Prepare checks a request and reads its files. It sends nothing.
func (d *Dispatcher) Prepare(req Request, origin transcript.Origin, anchor transcript.Anchor) (Message, error) {
	channel := d.channels[req.Channel]
	if channel == nil {
		var names []string
		for _, listing := range d.catalogue {
			names = append(names, listing.Name)
		}
		return Message{}, fmt.Errorf("there is no channel %.80q here; use %s", req.Channel, strings.Join(names, " or "))
	}
	if req.Destination == "" {
		req.Destination = origin.Session
	}
	if err := channel.Check(req); err != nil {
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
	return msg, media.Delivery.Check(msg.Files)
}

// Send delivers a message that Prepare returned.
func (d *Dispatcher) Send(ctx context.Context, msg Message) (transcript.Delivery, error) {
	return d.channels[msg.Channel].Send(ctx, msg)
}

// load reads a regular file that is in the workspace and is reached by no link.
func (d *Dispatcher) load(path string) (media.File, error) {
	if !filepath.IsLocal(path) {
		return media.File{}, fmt.Errorf("%q is not a path inside the workspace: give a relative one, "+
			"and copy a file from elsewhere to .agent/out/ first", path)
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
		switch stat, err = root.Lstat(walked); {
		case errors.Is(err, fs.ErrNotExist):
			return media.File{}, fmt.Errorf("%s does not exist", path)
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
