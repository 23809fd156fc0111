package tool

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"agent/internal/transcript"
	"agent/store"
)

// versionOf identifies what an open file holds. It is zero for one that is too large to be written.
func versionOf(p place, f *os.File) transcript.FileVersion {
	info, err := f.Stat()
	if err != nil || info.Size() > maxFileBytes {
		return transcript.FileVersion{}
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(f, 0, info.Size())); err != nil {
		return transcript.FileVersion{}
	}
	return transcript.FileVersion{Path: p.shown, SHA256: fmt.Sprintf("%x", hash.Sum(nil))}
}

// knows reports whether the model has seen what p holds now.
func (env Env) knows(p place, now version) bool {
	return len(now.data) == 0 || env.LastSeen != nil && env.LastSeen(p.shown) == store.Digest(now.data)
}

// checkOverwrite refuses to replace text that the model has not seen, and so cannot
// have kept. A file that it has no way to read is exempt.
func (env Env) checkOverwrite(p place, now version) error {
	switch {
	case env.LastSeen == nil, env.knows(p, now):
		return nil
	case env.Policy.Withholds(p.access("read")), openDocument(now.data).binary():
		return nil
	case env.LastSeen(p.shown) == "":
		return fmt.Errorf("%s exists, and you have not seen its text yet, so nothing was written; read it first, and then change it with edit", p.shown)
	}
	return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again, and keep those changes", p.shown)
}
