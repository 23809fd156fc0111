package checkpoint

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
)

// digest names an object.
type digest [sha256.Size]byte

// encoder writes the fields of trees, of packs' indexes and of the stat cache.
type encoder []byte

func (e *encoder) number(n int64)  { *e = binary.AppendVarint(*e, n) }
func (e *encoder) digest(d digest) { *e = append(*e, d[:]...) }

func (e *encoder) text(s string) {
	e.number(int64(len(s)))
	*e = append(*e, s...)
}

// decoder reads what an encoder wrote. After a failure it returns zero values.
type decoder struct {
	data   []byte
	failed bool
}

func newDecoder(data []byte) *decoder { return &decoder{data: data} }

func (d *decoder) more() bool   { return len(d.data) > 0 }
func (d *decoder) text() string { return string(d.take(d.number())) }
func (d *decoder) fail()        { d.data, d.failed = nil, true }

func (d *decoder) digest() (id digest) {
	copy(id[:], d.take(sha256.Size))
	return id
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.data)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) take(n int64) []byte {
	if n < 0 || n > int64(len(d.data)) {
		d.fail()
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

// withChecksum appends a checksum to data.
func withChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// verifyChecksum is the reverse of withChecksum.
func verifyChecksum(data []byte) (content []byte, ok bool) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, false
	}
	return data[:end], true
}
