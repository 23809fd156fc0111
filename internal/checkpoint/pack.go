package checkpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A pack holds objects one after another, then their index with its checksum, then the index's offset and packMagic.
const (
	packMagic       = "agentpk1"
	packTrailerSize = int64(8 + len(packMagic))
	packSuffix      = ".pack"
	// partialPrefix begins the name of a file in the store that is still being written.
	partialPrefix = "partial-"
	// leastCompressedBytes is the size below which compressing an object takes more time than it is worth.
	leastCompressedBytes = 1 << 10
)

// packed says where an object lies in a pack. The object is compressed if length is less than size.
type packed struct {
	id                   digest
	offset, length, size int64
}

// readPackIndex lists the objects in a pack. It returns ErrMissing if the index is damaged.
func readPackIndex(path string) ([]packed, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	end := info.Size() - packTrailerSize
	trailer, err := readAt(file, end, packTrailerSize)
	if err != nil {
		return nil, err
	}
	start := int64(binary.BigEndian.Uint64(trailer))
	if string(trailer[8:]) != packMagic {
		return nil, ErrMissing
	}
	data, err := readAt(file, start, end-start)
	if err != nil {
		return nil, err
	}
	data, ok := verifyChecksum(data)
	if !ok {
		return nil, ErrMissing
	}
	index := make([]packed, 0, len(data)/(sha256.Size+2))
	offset := int64(0)
	for d := newDecoder(data); d.more(); {
		object := packed{id: d.digest(), offset: offset, length: d.number(), size: d.number()}
		index, offset = append(index, object), offset+object.length
	}
	return index, nil
}

// readAt reads a stretch of a pack. It returns ErrMissing if the pack has no such stretch.
func readAt(file *os.File, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 {
		return nil, ErrMissing
	}
	data := make([]byte, length)
	_, err := file.ReadAt(data, offset)
	if err == io.EOF {
		return nil, ErrMissing
	}
	return data, err
}

// readPacked returns an object's content. It returns ErrMissing if the content is damaged.
func readPacked(path string, object packed) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := readAt(file, object.offset, object.length)
	if err != nil {
		return nil, err
	}
	if object.length < object.size {
		compressed := flate.NewReader(bytes.NewReader(data))
		data = make([]byte, object.size)
		if _, err := io.ReadFull(compressed, data); err != nil {
			return nil, ErrMissing
		}
	}
	if sha256.Sum256(data) != object.id {
		return nil, ErrMissing
	}
	return data, nil
}

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // It fails only for an unknown level.
	return w
}}

// compress returns data in the form in which a pack holds it.
func compress(data []byte) []byte {
	if len(data) < leastCompressedBytes {
		return data
	}
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	var out bytes.Buffer
	w.Reset(&out)
	_, err := w.Write(data)
	if cmp.Or(err, w.Close()) != nil || out.Len() >= len(data) {
		return data
	}
	return out.Bytes()
}

// packWriter writes one pack, which appears whole or not at all. It is safe for concurrent use.
// The caller must hold the lock, and call discard at the end.
type packWriter struct {
	dir string

	mu sync.Mutex
	// file is nil until the first object is added.
	file    *os.File
	out     *bufio.Writer
	written int64
	index   encoder
	added   map[digest]bool
}

// add writes an object of the given size, whose stored form comes from compress.
func (w *packWriter) add(id digest, stored []byte, size int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		file, err := os.CreateTemp(w.dir, partialPrefix)
		if err != nil {
			return err
		}
		w.file, w.out, w.added = file, bufio.NewWriterSize(file, 256<<10), map[digest]bool{}
	}
	if w.added[id] {
		return nil
	}
	w.added[id] = true
	w.index.digest(id)
	w.index.number(int64(len(stored)))
	w.index.number(size)
	w.written += int64(len(stored))
	_, err := w.out.Write(stored)
	return err
}

// commit makes the pack durable and visible, if it has any objects. Packs' names sort by age.
func (w *packWriter) commit() error {
	if w.file == nil {
		return nil
	}
	tail := append(binary.BigEndian.AppendUint64(withChecksum(w.index), uint64(w.written)), packMagic...)
	_, err := w.out.Write(tail)
	if err := cmp.Or(err, w.out.Flush(), w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	name := fmt.Sprintf("%016x-%s%s", time.Now().UnixNano(), rand.Text()[:8], packSuffix)
	if err := os.Rename(w.file.Name(), filepath.Join(w.dir, name)); err != nil {
		return err
	}
	w.file = nil
	syncDir(w.dir)
	return nil
}

// discard removes the pack unless it was committed.
func (w *packWriter) discard() {
	if w.file != nil {
		w.file.Close()
		os.Remove(w.file.Name())
	}
}

// syncDir makes a folder's entries durable, where the system can do that.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync() // Windows and some file systems refuse.
		dir.Close()
	}
}
