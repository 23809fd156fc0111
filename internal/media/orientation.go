package media

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/image/math/f64"
)

// orientation is EXIF's number, from 1 to 8, for how a picture is stored.
type orientation uint16

const upright orientation = 1

// orientationOf reads the orientation of a JPEG. Anything else is upright.
func orientationOf(data []byte) orientation {
	const app1, startOfScan = 0xE1, 0xDA
	rest, isJPEG := bytes.CutPrefix(data, []byte("\xFF\xD8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xFF && rest[1] != startOfScan {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == app1 {
			return tiffOrientation(tiff)
		}
		rest = rest[end:]
	}
	return upright
}

func tiffOrientation(tiff []byte) orientation {
	const headerSize, entrySize, orientationTag = 8, 12, 0x0112
	if len(tiff) < headerSize {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := int64(order.Uint32(tiff[4:]))
	if directory+2 > int64(len(tiff)) {
		return upright
	}
	entries := tiff[directory+2:]
	for n := order.Uint16(tiff[directory:]); n > 0 && len(entries) >= entrySize; n-- {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && value >= 1 && value <= 8 {
			return orientation(value)
		}
		entries = entries[entrySize:]
	}
	return upright
}

// sideways reports whether width and height change places.
func (o orientation) sideways() bool { return o >= 5 }

// matrix returns the transform that turns the stored picture upright, given the upright picture's size.
func (o orientation) matrix(width, height int) f64.Aff3 {
	// Each entry maps the unit square onto itself.
	m := [...]f64.Aff3{
		1: {1, 0, 0, 0, 1, 0},
		2: {-1, 0, 1, 0, 1, 0},
		3: {-1, 0, 1, 0, -1, 1},
		4: {1, 0, 0, 0, -1, 1},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, 1, 1, 0, 0},
		7: {0, -1, 1, -1, 0, 1},
		8: {0, 1, 0, -1, 0, 1},
	}[o]
	// Turning and mirroring keep the scale, so only the offsets depend on the size.
	m[2] *= float64(width)
	m[5] *= float64(height)
	return m
}
