package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

// maxFileBytes bounds a file that write or edit changes, before and after, since
// both versions are held in memory and the earlier one is kept in the journal.
const maxFileBytes = 8 << 20

// version is what a file holds at one moment.
type version struct {
	data []byte
	// info is nil if there is no file.
	info fs.FileInfo
}

// load returns the version of a file that is about to be changed.
func (p place) load() (version, error) {
	info, err := p.regular()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{}, nil
	case err != nil:
		return version{}, err
	case info.Size() > maxFileBytes:
		return version{}, p.tooLarge()
	case info.Mode().Perm()&0o222 == 0:
		// Renaming a new file over it would succeed, against its owner's wish.
		return version{}, fmt.Errorf("%s is read-only; make it writable first if it is meant to change", p.shown)
	}
	f, err := p.open()
	if err != nil {
		return version{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return version{}, fileError(p.shown, err)
	}
	return version{data: data, info: info}, nil
}

func (p place) tooLarge() error {
	return fmt.Errorf("%s is or would be over %s, the limit for write and edit; use shell", p.shown, media.Size(maxFileBytes))
}

// change is the action that takes p from before to after and then says done.
func (env Env) change(p place, verb string, before version, after []byte, done string) (*Action, error) {
	if len(after) > maxFileBytes {
		return nil, p.tooLarge()
	}
	// After an edit of a file that it has not read, the model still does not know the rest.
	var seen transcript.FileVersion
	if verb != "Edit" || env.knows(p, before) {
		seen = transcript.FileVersion{Path: p.shown, SHA256: store.Digest(after)}
	}
	return &Action{
		Needs:   []policy.Access{p.access("edit")},
		Preview: transcript.Preview{Title: verb + " " + p.String(), Text: hardLinkNote(before), Diff: diff(p, before, after)},
		Edit:    &Edit{Path: p.shown, Created: before.info == nil, Before: before.data, After: after},
		Run: func(ctx context.Context) (Result, error) {
			if err := cmp.Or(ctx.Err(), p.unmoved()); err != nil {
				return Result{}, err
			}
			now, err := p.load()
			if err != nil {
				return Result{}, err
			}
			if (now.info == nil) != (before.info == nil) || !bytes.Equal(now.data, before.data) {
				return Result{}, fmt.Errorf("%s has changed since this call was prepared, so nothing was written; read it and try again", p.shown)
			}
			env.prepareShowDir(p.named)
			if err := replaceFile(p.path, after, now); err != nil {
				return Result{}, fileError(p.shown, err)
			}
			text := legible([]byte(done))
			if note := hardLinkNote(now); note != "" {
				text = addNote(text, note)
			}
			return Result{Text: text, Seen: seen}, nil
		},
	}, nil
}

// failing is an action that ends in err. It stands in for an error of Prepare
// that would tell of a file's content before the policy has had its say.
func failing(title string, err error, needs ...policy.Access) *Action {
	return &Action{
		Needs:   needs,
		Preview: transcript.Preview{Title: title},
		Run:     func(context.Context) (Result, error) { return Result{}, err },
	}
}
