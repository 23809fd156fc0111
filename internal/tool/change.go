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

// fileState is a file's content and metadata at one moment.
type fileState struct {
	data []byte
	// info is nil if there is no file.
	info fs.FileInfo
}

// load returns the current state of a file that is about to be changed.
func (p resolvedPath) load() (fileState, error) {
	info, err := p.statRegular()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fileState{}, nil
	case err != nil:
		return fileState{}, err
	case info.Size() > maxFileBytes:
		return fileState{}, p.tooLarge()
	case info.Mode().Perm()&0o222 == 0:
		// Renaming a new file over a read-only one would succeed, against its owner's wish.
		return fileState{}, fmt.Errorf("%s is read-only; make it writable first if it is meant to change", p.shown)
	}
	f, err := p.open()
	if err != nil {
		return fileState{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return fileState{}, fileError(p.shown, err)
	}
	return fileState{data: data, info: info}, nil
}

func (p resolvedPath) tooLarge() error {
	return fmt.Errorf("%s is or would be over %s, the limit for write and edit; use shell", p.shown, media.Size(maxFileBytes))
}

// changeAction returns the action that replaces the content of p with after, provided that p still holds before.
// done is the text of its result.
func (env Env) changeAction(p resolvedPath, verb string, before fileState, after []byte, done string) (*Action, error) {
	if len(after) > maxFileBytes {
		return nil, p.tooLarge()
	}
	// An edit tells the model nothing about the rest of a file that it has not read.
	var seen transcript.FileVersion
	if verb != "Edit" || env.hasSeenAll(p, before) {
		seen = transcript.FileVersion{Path: p.shown, SHA256: store.Digest(after)}
	}
	return &Action{
		Needs:   []policy.Access{p.access("edit")},
		Preview: transcript.Preview{Title: verb + " " + p.String(), Text: hardLinkNote(before), Diff: diff(p, before, after)},
		Edit:    &Edit{Path: p.shown, Created: before.info == nil, Before: before.data, After: after},
		Run: func(ctx context.Context) (Result, error) {
			if err := cmp.Or(ctx.Err(), p.checkUnmoved()); err != nil {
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
			return Result{Text: addNote(toUTF8([]byte(done)), hardLinkNote(now)), Seen: seen}, nil
		},
	}, nil
}

// failingAction returns an action whose Run fails with err. It is used instead of an error from Prepare, which
// would reveal something about a file before the policy has been consulted.
func failingAction(title string, err error, needs ...policy.Access) *Action {
	return &Action{
		Needs:   needs,
		Preview: transcript.Preview{Title: title},
		Run:     func(context.Context) (Result, error) { return Result{}, err },
	}
}
