package media

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"golang.org/x/image/riff"
)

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
