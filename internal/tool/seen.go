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

// seenLines returns the number of leading lines of data whose SHA-256 is digest, or 0 if no prefix matches.
func seenLines(data []byte, digest string) int {
	want, _ := hex.DecodeString(digest) // An invalid digest matches nothing.
	doc, hash := openDocument(data), sha256.New()
	var sum []byte
	for at, line := 0, 1; at < len(data) && len(want) > 0; line++ {
		end := doc.lineEnd(at)
		hash.Write(data[at:end])
		sum = hash.Sum(sum[:0])
		if string(sum) == string(want) {
			return line
		}
		at = end
	}
	return 0
}

// firstLines returns the first count lines of data.
func firstLines(data []byte, count int) []byte {
	doc, end := openDocument(data), 0
	for ; count > 0 && end < len(data); count-- {
		end = doc.lineEnd(end)
	}
	return data[:end]
}

// knownLines returns how many leading lines of p the model has seen, given that p now holds data. It also returns
// the line ranges of this content that the model has been shown.
func (env Env) knownLines(p resolvedPath, data []byte) (known int, parts []transcript.FilePart) {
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

// afterReading returns the record of a read that showed these lines of p, which holds data. The record has a
// digest only if the read extends, without a gap, the leading lines that the model has seen.
func (env Env) afterReading(p resolvedPath, data []byte, shown lineRange) transcript.FileVersion {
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

// hasSeenAll reports whether the model has seen all of the current content of p.
func (env Env) hasSeenAll(p resolvedPath, now fileState) bool {
	if len(now.data) == 0 || env.LastSeen != nil && env.LastSeen(p.shown) == store.Digest(now.data) {
		return true
	}
	known, _ := env.knownLines(p, now.data)
	return len(firstLines(now.data, known)) == len(now.data)
}

// checkOverwrite refuses to overwrite text that the model has not seen, since the new content cannot have
// preserved that text. A file that the model cannot read as text is exempt.
func (env Env) checkOverwrite(p resolvedPath, now fileState) error {
	switch {
	case env.LastSeen == nil, env.hasSeenAll(p, now):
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
