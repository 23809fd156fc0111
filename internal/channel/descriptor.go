package channel

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
)

// The bounds of a Descriptor.
const (
	maxTypes           = 32
	maxTypeLength      = 127
	maxDescriptorBytes = 8 << 10
)

var mediaType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9][a-z0-9!#$&^_.+-]*/[a-z0-9][a-z0-9!#$&^_.+-]*$`)
})

// Descriptor says what content a channel handles in each direction; a nil direction is undeclared. It is
// information for the model, and restricts one thing: a document is sent only if Send lists its type.
type Descriptor struct {
	Receive *Receive `json:"receive,omitempty"`
	Send    *Send    `json:"send,omitempty"`
	Render  *Render  `json:"render,omitempty"`
}

// Content is the part that all directions share. Text refers to a message's own text, not to text files.
type Content struct {
	Text           bool     `json:"text"`
	FileMediaTypes []string `json:"file_media_types"`
}

// Receive is what people can give the agent through the channel.
type Receive struct {
	// Via is "host" when the host admits the input, or "listen".
	Via string `json:"via"`
	Content
}

// Send is what a delivery may hold. A nil limit is undeclared.
type Send struct {
	Content
	MaxFiles      *int64 `json:"max_files,omitempty"`
	MaxFileBytes  *int64 `json:"max_file_bytes,omitempty"`
	MaxTotalBytes *int64 `json:"max_total_bytes,omitempty"`
}

// Render is what the recipient can be shown.
type Render struct {
	Content
	// Playback is empty, or "browser_dependent": the browser decodes what it
	// can, and the rest is offered as a download.
	Playback string `json:"playback,omitempty"`
}

func (d *Descriptor) validate() error {
	var errs []error
	if r := d.Receive; r != nil {
		errs = append(errs, r.validate("receive"))
		if r.Via != "host" && r.Via != "listen" {
			errs = append(errs, fmt.Errorf(`receive.via is %.40q, and must be "host" or "listen"`, r.Via))
		}
	}
	if s := d.Send; s != nil {
		errs = append(errs, s.validate("send"), positive("max_files", s.MaxFiles),
			positive("max_file_bytes", s.MaxFileBytes), positive("max_total_bytes", s.MaxTotalBytes))
	}
	if r := d.Render; r != nil {
		errs = append(errs, r.validate("render"))
		if r.Playback != "" && r.Playback != "browser_dependent" {
			errs = append(errs, fmt.Errorf(`render.playback is %.40q, and must be "browser_dependent" or absent`, r.Playback))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	encoded, err := json.Marshal(d)
	if len(encoded) > maxDescriptorBytes {
		return fmt.Errorf("it takes %d bytes, and the limit is %d", len(encoded), maxDescriptorBytes)
	}
	return err
}

func (c Content) validate(direction string) error {
	if len(c.FileMediaTypes) > maxTypes {
		return fmt.Errorf("%s lists %d media types, and the limit is %d", direction, len(c.FileMediaTypes), maxTypes)
	}
	for _, name := range c.FileMediaTypes {
		if len(name) > maxTypeLength || !mediaType().MatchString(name) {
			return fmt.Errorf("%s lists %.40q, which is not a media type of at most %d characters", direction, name, maxTypeLength)
		}
	}
	return nil
}

func positive(name string, limit *int64) error {
	if limit != nil && *limit <= 0 {
		return fmt.Errorf("send.%s is %d, and must be positive", name, *limit)
	}
	return nil
}
