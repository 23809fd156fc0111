package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

// What the model has seen of a file is recorded as one digest: that of the file's
// bytes from the start to the end of the last line that it has read without a gap.
// So several reads add up, and after a line is appended only that line is unseen.
// Reads that run side by side cannot build on each other, so each also records its range.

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

// firstLines returns so many lines of data.
func firstLines(data []byte, count int) []byte {
	doc, end := openDocument(data), 0
	for ; count > 0 && end < len(data); count-- {
		end = doc.lineEnd(end)
	}
	return data[:end]
}

// knownLines is how many of the first lines of p, which holds data, the model has seen.
// It also returns the parts of that version that it has been shown.
func (env Env) knownLines(p place, data []byte) (known int, parts []transcript.FilePart) {
	if env.LastSeen != nil {
		known = seenLines(data, env.LastSeen(p.shown))
	}
	if env.PartsSeen == nil {
		return known, nil
	}
	digest := store.Digest(data)
	parts = slices.DeleteFunc(env.PartsSeen(p.shown), func(part transcript.FilePart) bool { return part.SHA256 != digest })
	slices.SortFunc(parts, func(a, b transcript.FilePart) int { return a.First - b.First })
	for _, part := range parts {
		if part.First <= known+1 {
			known = max(known, part.Last)
		}
	}
	return known, parts
}

// afterReading returns what the model has seen of p, which holds data, once it has been
// shown these lines. It has only a Part if they add nothing, or if they leave a gap.
func (env Env) afterReading(p place, data []byte, shown lineRange) transcript.FileVersion {
	first := max(shown.first, shown.lastCut+1)
	if first == 1 && shown.toEnd {
		return transcript.FileVersion{Path: p.shown, SHA256: store.Digest(data)}
	}
	part := transcript.FilePart{SHA256: store.Digest(data), First: first, Last: shown.last, AfterLongLine: shown.lastCut > 0}
	seen := transcript.FileVersion{Path: p.shown, Part: part}
	if known, _ := env.knownLines(p, data); first <= known+1 && shown.last >= known {
		seen.SHA256 = store.Digest(firstLines(data, shown.last))
	}
	return seen
}

// knows reports whether the model has seen all that p holds now.
func (env Env) knows(p place, now version) bool {
	if len(now.data) == 0 || env.LastSeen != nil && env.LastSeen(p.shown) == store.Digest(now.data) {
		return true
	}
	known, _ := env.knownLines(p, now.data)
	return len(firstLines(now.data, known)) == len(now.data)
}

// checkOverwrite refuses to replace text that the model has not seen, and so cannot
// have kept. A file that it has no way to read as text is exempt.
func (env Env) checkOverwrite(p place, now version) error {
	switch {
	case env.LastSeen == nil, env.knows(p, now):
		return nil
	case env.Policy.Judge(p.access("read")).Effect == policy.Deny, openDocument(now.data).binary(), isMedia(p, typeOfStart(now.data)):
		return nil
	}
	known, parts := env.knownLines(p, now.data)
	for _, part := range parts {
		if long := part.First - 1; part.AfterLongLine && long > known {
			return fmt.Errorf("line %d of %s is too long for read to show all of it, so nothing was written; use edit, which keeps the text that you have not seen", long, p.shown)
		}
	}
	switch {
	case slices.ContainsFunc(parts, func(part transcript.FilePart) bool { return part.CutToFit }):
		return fmt.Errorf("your read of %s was cut to fit the context window, so nothing was written; read it in ranges, with a limit and from offset %d on, or use edit", p.shown, known+1)
	case known == 0 && env.LastSeen(p.shown) == "":
		return fmt.Errorf("%s exists, and you have not seen its text yet, so nothing was written; read all of it first, and then change it with edit", p.shown)
	case known > 0:
		return fmt.Errorf("%s has changed since you read it, or you read only its start, so nothing was written; read the rest with offset %d and keep it, or use edit", p.shown, known+1)
	}
	return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again, and keep those changes", p.shown)
}
