package media

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// mendPNG drops the optional chunks of a PNG whose checksums are wrong, and
// leaves any other file alone. Browsers skip such a chunk, so people have them
// unawares, but Go's decoder refuses the file, as a provider may.
func mendPNG(data []byte) []byte {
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
	mended := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= frame {
		size := frame + int64(binary.BigEndian.Uint32(rest))
		if size > int64(len(rest)) {
			break
		}
		chunk := rest[:size]
		if chunk[4]&optional == 0 || crc32.ChecksumIEEE(chunk[4:size-4]) == binary.BigEndian.Uint32(chunk[size-4:]) {
			mended = append(mended, chunk...)
		}
		rest = rest[size:]
	}
	return append(mended, rest...)
}
