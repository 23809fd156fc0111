package ignore

import (
	"crypto/sha1"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxIndexBytes bounds an index file, and the paths that a compressed one expands to.
const maxIndexBytes = 256 << 20

// readIndex returns the sorted paths in the index of a git folder. A split index keeps most of them in a shared file.
func readIndex(gitDir, objectFormat string) []string {
	hashSize := sha1.Size
	if objectFormat == "sha256" {
		hashSize = sha256.Size
	}
	var paths []string
	files, _ := os.ReadDir(gitDir) // A folder that cannot be read tracks nothing.
	for _, file := range files {
		if name := file.Name(); name == "index" || strings.HasPrefix(name, "sharedindex.") {
			paths = append(paths, parseIndex(readFile(filepath.Join(gitDir, name), maxIndexBytes), hashSize)...)
		}
	}
	slices.Sort(paths)
	return paths
}

// parseIndex returns the paths in an index of version 2, 3 or 4, as gitformat-index(5) describes them.
// It stops at the first entry that is malformed.
func parseIndex(index string, hashSize int) (paths []string) {
	const headerSize, statSize, flagsSize, extendedFlag = 12, 40, 2, 0x40
	if len(index) < headerSize || index[:7] != "DIRC\x00\x00\x00" || index[7] < 2 || index[7] > 4 {
		return nil
	}
	compressed := index[7] == 4
	count := uint32(index[8])<<24 | uint32(index[9])<<16 | uint32(index[10])<<8 | uint32(index[11])
	rest, previous, total := index[headerSize:], "", 0
	for range count {
		start := statSize + hashSize + flagsSize
		if start < len(rest) && rest[start-flagsSize]&extendedFlag != 0 {
			start += flagsSize
		}
		if start >= len(rest) || total > maxIndexBytes {
			break
		}
		shared := ""
		if compressed {
			dropped, size := parseOffset(rest[start:])
			if size == 0 || dropped > len(previous) {
				break
			}
			shared, start = previous[:len(previous)-dropped], start+size
		}
		name, _, ended := strings.Cut(rest[start:], "\x00")
		if !ended {
			break
		}
		end := start + len(name) + 1
		if !compressed {
			end = (end + 7) &^ 7 // An entry is padded to a multiple of eight bytes.
		}
		previous, rest = shared+name, rest[min(end, len(rest)):]
		paths, total = append(paths, previous), total+len(previous)
	}
	return paths
}

// parseOffset reads a number in git's variable-length offset encoding. size is zero if there is no number of a sensible length.
func parseOffset(text string) (value, size int) {
	for i := range min(len(text), 4) {
		value = value<<7 | int(text[i]&0x7f)
		if text[i]&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}
