package media

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"golang.org/x/image/riff"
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

// firstWebPFrame repacks the first frame of an animated WebP as a still image, since the decoder reads only
// still ones. It returns nil for any other file.
func firstWebPFrame(data []byte) []byte {
	const frameHeader, hasAlpha = 16, 1 << 4
	_, chunks, err := riff.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	for {
		id, _, chunk, err := chunks.Next()
		if err != nil {
			return nil
		}
		if string(id[:]) != "ANMF" {
			continue
		}
		frame, err := io.ReadAll(chunk)
		if err != nil || len(frame) < frameHeader {
			return nil
		}
		size, pixels := frame[6:12], frame[frameHeader:]
		flags := make([]byte, 4)
		if bytes.HasPrefix(pixels, []byte("ALPH")) {
			flags[0] = hasAlpha
		}
		body := slices.Concat([]byte("WEBPVP8X\x0A\x00\x00\x00"), flags, size, pixels)
		return append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body))), body...)
	}
}
