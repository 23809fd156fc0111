package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

// What the model has seen of a file is recorded as one digest: that of the file's
// bytes from the start to the end of the last line that it has read without a gap.
// So several reads add up, and after a line is appended only that line is unseen.

// seenLines is how many of the first lines of data have the digest, or 0.
func seenLines(data []byte, digest string) int {
	want, _ := hex.DecodeString(digest) // One that is not hex matches nothing.
	doc, hash := openDocument(data), sha256.New()
	var sum []byte
	for at, line := 0, 1; at < len(data) && len(want) > 0; line++ {
		end := doc.lineEnd(at)
		hash.Write(data[at:end])
		if sum = hash.Sum(sum[:0]); string(sum) == string(want) {
			return line
		}
		at = end
	}
	return 0
}

// afterReading returns what the model has seen of p, which holds data, once it has been
// shown these lines. It is zero if they add nothing, or if they leave a gap.
func (env Env) afterReading(p place, data []byte, shown lineRange) transcript.FileVersion {
	if shown.first == 1 && shown.toEnd {
		return transcript.FileVersion{Path: p.shown, SHA256: store.Digest(data)}
	}
	var known int
	if env.LastSeen != nil {
		known = seenLines(data, env.LastSeen(p.shown))
	}
	if shown.first > known+1 || shown.last < known {
		return transcript.FileVersion{}
	}
	doc, end := openDocument(data), 0
	for range shown.last {
		end = doc.lineEnd(end)
	}
	return transcript.FileVersion{Path: p.shown, SHA256: store.Digest(data[:end])}
}

// knows reports whether the model has seen all that p holds now.
func (env Env) knows(p place, now version) bool {
	return len(now.data) == 0 || env.LastSeen != nil && env.LastSeen(p.shown) == store.Digest(now.data)
}

// checkOverwrite refuses to replace text that the model has not seen, and so cannot
// have kept. A file that it has no way to read as text is exempt.
func (env Env) checkOverwrite(p place, now version) error {
	switch {
	case env.LastSeen == nil, env.knows(p, now):
		return nil
	case env.Policy.Judge(p.access("read")).Effect == policy.Deny, openDocument(now.data).binary(), isMedia(p, typeOfStart(now.data)):
		return nil
	case env.LastSeen(p.shown) == "":
		return fmt.Errorf("%s exists, and you have not seen its text yet, so nothing was written; read all of it first, and then change it with edit", p.shown)
	}
	if known := seenLines(now.data, env.LastSeen(p.shown)); known > 0 {
		return fmt.Errorf("%s has changed since you read it, or you read only its start, so nothing was written; read the rest with offset %d and keep it, or use edit", p.shown, known+1)
	}
	return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again, and keep those changes", p.shown)
}
