package media

import (
	"encoding/binary"
	"slices"
)

// mp4Type tells audio from video by an MP4 file's tracks, since recorders give both the same brands. If data
// ends before the list of tracks, the file counts as video.
func mp4Type(data []byte) string {
	var handlers []string
	for _, header := range mp4Boxes(data, "moov", "trak", "mdia", "hdlr") {
		if len(header) >= 12 {
			handlers = append(handlers, string(header[8:12]))
		}
	}
	if slices.Contains(handlers, "soun") && !slices.Contains(handlers, "vide") {
		return typeM4A
	}
	return typeMP4
}

// mp4Boxes returns the contents of the whole boxes that a path of nested box types leads to.
func mp4Boxes(data []byte, path ...string) (found [][]byte) {
	if len(path) == 0 {
		return [][]byte{data}
	}
	for len(data) >= 8 {
		size, start := uint64(binary.BigEndian.Uint32(data)), uint64(8)
		if size == 1 && len(data) >= 16 { // the real size follows, in 64 bits
			size, start = binary.BigEndian.Uint64(data[8:]), 16
		}
		if size < start || size > uint64(len(data)) {
			break
		}
		if string(data[4:8]) == path[0] {
			found = append(found, mp4Boxes(data[start:size], path[1:]...)...)
		}
		data = data[size:]
	}
	return found
}
