package media

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// dropCorruptChunks removes a PNG's optional chunks whose checksums are wrong, and leaves any other file alone.
// Browsers skip such chunks, so nobody notices them, but Go's decoder rejects the file, and a provider may too.
func dropCorruptChunks(data []byte) []byte {
	const (
		signature = "\x89PNG\r\n\x1a\n"
		// frame is the length and the type before a chunk's data, and the checksum after.
		frame = 12
		// optional is the bit that makes the first letter of a type lower-case.
		optional = 0x20
	)
	rest, ok := bytes.CutPrefix(data, []byte(signature))
	if !ok {
		return data
	}
	kept := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= frame {
		size := frame + int64(binary.BigEndian.Uint32(rest))
		if size > int64(len(rest)) {
			break
		}
		chunk := rest[:size]
		if chunk[4]&optional == 0 || crc32.ChecksumIEEE(chunk[4:size-4]) == binary.BigEndian.Uint32(chunk[size-4:]) {
			kept = append(kept, chunk...)
		}
		rest = rest[size:]
	}
	return append(kept, rest...)
}
