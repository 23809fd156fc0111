package checkpoint

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agent/internal/linediff"
)

// contextLines is how many unchanged lines a hunk shows on either side of a change.
const contextLines = 3

// Patch is the change of one file in git's format.
type Patch struct {
	// Text is empty if only permissions changed that git does not record. It holds the file's bytes as they are.
	Text string
	// Added and Removed count lines. Both are zero for a binary file.
	Added, Removed int
	Binary         bool
}

// Patch returns the patch of one of a Diff's Files. The patches of a Diff, joined, are one that git apply takes.
func (s *Store) Patch(change Change) (Patch, error) {
	before, beforeErr := s.Read(change.Before)
	after, afterErr := s.Read(change.After)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return Patch{}, err
	}
	return NewPatch(change.Path, before, after), nil
}

// NewPatch returns the patch between two versions of a file that need not be in a store.
func NewPatch(path string, before, after Version) Patch {
	var w patchWriter
	if before.Kind != after.Kind && before.Kind != Absent && after.Kind != Absent {
		// To git, a file that becomes a link is deleted and created.
		w.writeFile(path, before, Version{})
		before = Version{}
	}
	w.writeFile(path, before, after)
	w.patch.Text = w.text.String()
	return w.patch
}

// isBinary reports whether data is binary, by git's test.
func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }

func splitLines(data []byte) []string { return linediff.Split(string(data)) }

type patchWriter struct {
	text  strings.Builder
	patch Patch
}

func (w *patchWriter) printf(format string, args ...any) { fmt.Fprintf(&w.text, format, args...) }

func (w *patchWriter) writeFile(path string, before, after Version) {
	oldMode, newMode := gitMode(before), gitMode(after)
	sameData := bytes.Equal(before.Data, after.Data)
	if sameData && oldMode == newMode {
		return
	}
	oldName, newName := quoteName("a/"+path), quoteName("b/"+path)
	w.printf("diff --git %s %s\n", oldName, newName)
	commonMode := ""
	switch {
	case before.Kind == Absent:
		oldName = "/dev/null"
		w.printf("new file mode %s\n", newMode)
	case after.Kind == Absent:
		newName = "/dev/null"
		w.printf("deleted file mode %s\n", oldMode)
	case oldMode != newMode:
		w.printf("old mode %s\nnew mode %s\n", oldMode, newMode)
		if sameData {
			return
		}
	default:
		commonMode = " " + newMode
	}
	if isBinary(before.Data) || isBinary(after.Data) {
		w.patch.Binary = true
		w.printf("index %s..%s%s\nGIT binary patch\n", gitHash(before), gitHash(after), commonMode)
		w.writeLiteral(after.Data)
		w.writeLiteral(before.Data) // This one is for git apply --reverse.
		return
	}
	w.printf("index %.7s..%.7s%s\n", gitHash(before), gitHash(after), commonMode)
	if !sameData {
		w.printf("--- %s\n+++ %s\n", endName(oldName), endName(newName))
		w.writeHunks(splitLines(before.Data), splitLines(after.Data))
	}
}

func (w *patchWriter) writeHunks(old, fresh []string) {
	for edits := linediff.Edits(old, fresh); len(edits) > 0; {
		count := 1
		for count < len(edits) && edits[count].Start-edits[count-1].End <= 2*contextLines {
			count++
		}
		first, last := edits[0], edits[count-1]
		above, below := min(contextLines, first.Start), min(contextLines, len(old)-last.End)
		w.printf("@@ -%s +%s @@\n", lineRange(first.Start-above, last.End+below), lineRange(first.NewStart-above, last.NewEnd+below))
		at := first.Start - above
		for _, e := range edits[:count] {
			w.writeLines(' ', old[at:e.Start])
			w.writeLines('-', old[e.Start:e.End])
			w.writeLines('+', fresh[e.NewStart:e.NewEnd])
			w.patch.Removed += e.End - e.Start
			w.patch.Added += e.NewEnd - e.NewStart
			at = e.End
		}
		w.writeLines(' ', old[at:at+below])
		edits = edits[count:]
	}
}

// lineRange formats the lines from start up to end, counted from zero, for a hunk's header.
func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func (w *patchWriter) writeLines(sign byte, lines []string) {
	for _, line := range lines {
		w.text.WriteByte(sign)
		w.text.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			w.text.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

// writeLiteral writes a binary file's whole content: compressed, in git's base 85, in lines that each begin with a
// letter for their number of bytes.
func (w *patchWriter) writeLiteral(data []byte) {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var compressed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&compressed, zlib.BestSpeed) // Neither the level nor writing to a buffer can fail.
	_, _ = z.Write(data)
	z.Close()

	w.printf("literal %d\n", len(data))
	for line := range slices.Chunk(compressed.Bytes(), len(lengths)) {
		w.text.WriteByte(lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			n := binary.BigEndian.Uint32(padded[:])
			var encoded [5]byte
			for i := len(encoded) - 1; i >= 0; i-- {
				encoded[i], n = digits[n%85], n/85
			}
			w.text.Write(encoded[:])
		}
		w.text.WriteByte('\n')
	}
	w.text.WriteByte('\n')
}

func gitMode(v Version) string {
	switch {
	case v.Kind == Absent:
		return ""
	case v.Kind == Link:
		return "120000"
	case v.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// gitHash returns the name that git gives to a version's content. git apply checks a binary file against it.
func gitHash(v Version) string {
	if v.Kind == Absent {
		return strings.Repeat("0", 2*sha1.Size)
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(v.Data))
	hash.Write(v.Data)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// quoteName quotes a name as in C, if it has a character that is not printable or that would confuse git.
func quoteName(name string) string {
	var escaped strings.Builder
	for rest := name; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch at := strings.IndexRune("\"\\\t\n\r", r); {
		case at >= 0:
			escaped.WriteString(`\` + `"\tnr`[at:at+1])
		case r == utf8.RuneError || !unicode.IsPrint(r):
			for _, b := range []byte(rest[:size]) {
				fmt.Fprintf(&escaped, `\%03o`, b)
			}
		default:
			escaped.WriteRune(r)
		}
		rest = rest[size:]
	}
	if escaped.Len() == len(name) && !strings.HasSuffix(name, " ") {
		return name
	}
	return `"` + escaped.String() + `"`
}

// endName adds the tab that marks the end of a name with a space in it.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
