package store

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"

	"agent/internal/transcript"
)

// The parts of bbolt's file layout that a wreck reads.
const (
	pageHeaderSize   = 16 // ID (8 bytes), flags (2), number of elements (2), overflow (4)
	elementSize      = 16 // in a leaf: flags, offset, key size, value size (4 each); in a branch the last 8 are a page's ID
	bucketHeaderSize = 16 // root page (8), sequence (8); an inline bucket has root 0, and its page follows

	branchPage, leafPage = 1, 2
	bucketElement        = 1
)

// wreck is the content of a damaged bbolt file. bbolt itself gives up at the first bad
// page, or crashes on it, so a wreck reads the pages directly, and passes over
// whatever makes no sense. Nothing that it returns has been checked.
type wreck struct {
	data     []byte
	pageSize int
	// roots are the pages that may list the top-level buckets, the likeliest first.
	roots [][]byte
	// sound says that the first root is that of the last commit.
	sound bool
	// filePages has the pages at which each file's bucket may begin.
	filePages map[string][][]byte
}

// element is a key of a bucket with its value.
type element struct {
	key, value []byte
	isBucket   bool
}

func newWreck(data []byte) *wreck {
	w := &wreck{data: data, pageSize: os.Getpagesize(), filePages: map[string][][]byte{}}
	file := bytes.NewReader(data)
	var metas []metaPage
	if first, sound := readMetaPage(file, 0); sound && first.PageSize >= pageHeaderSize {
		metas, w.pageSize = append(metas, first), int(first.PageSize)
	}
	if second, sound := readMetaPage(file, int64(w.pageSize)); sound {
		metas = append(metas, second)
	}
	if len(metas) == 2 && metas[1].Tx > metas[0].Tx {
		slices.Reverse(metas)
	}
	for _, meta := range metas {
		w.roots = append(w.roots, w.page(meta.Root[0]))
	}
	w.sound = len(metas) == 2 && w.bucketIn(w.roots[0], recordsBucket) != nil
	w.scan()
	return w
}

// scan looks at every page, freed ones too, for what a broken tree no longer leads to.
func (w *wreck) scan() {
	var lastRoot []byte
	var lastSequence uint64
	for at := 0; at < len(w.data); at += w.pageSize {
		page := w.data[at:]
		for _, e := range leafElements(page) {
			var ref transcript.File
			switch {
			case e.isBucket && bytes.Equal(e.key, recordsBucket):
				if sequenceOf(e.value) >= lastSequence {
					lastRoot, lastSequence = page, sequenceOf(e.value)
				}
			case e.isBucket && validID.Match(e.key):
				w.filePages[string(e.key)] = append(w.filePages[string(e.key)], w.rootOf(e.value))
			case bytes.Equal(e.key, infoKey) && getJSON(e.value, "", &ref) == nil:
				w.filePages[ref.ID] = append(w.filePages[ref.ID], page)
			}
		}
	}
	w.roots = append(w.roots, lastRoot)
}

// page returns the file from a page on, since a page may overflow into the next.
func (w *wreck) page(id uint64) []byte {
	if id > uint64(len(w.data)/w.pageSize) {
		return nil
	}
	return w.data[int(id)*w.pageSize:]
}

// rootOf takes a bucket's value.
func (w *wreck) rootOf(bucket []byte) []byte {
	if len(bucket) < bucketHeaderSize {
		return nil
	}
	if root := binary.NativeEndian.Uint64(bucket); root != 0 {
		return w.page(root)
	}
	return bucket[bucketHeaderSize:]
}

func sequenceOf(bucket []byte) uint64 {
	if len(bucket) < bucketHeaderSize {
		return 0
	}
	return binary.NativeEndian.Uint64(bucket[8:])
}

func (w *wreck) bucketIn(root, name []byte) []byte {
	elements, _ := w.walk(root)
	for _, e := range elements {
		if e.isBucket && bytes.Equal(e.key, name) {
			return e.value
		}
	}
	return nil
}

// bucket returns the values of a top-level bucket by their keys, and its sequence.
// current says that these are all that it held at the last commit.
func (w *wreck) bucket(name []byte) (values map[string][]byte, sequence uint64, current bool) {
	values = map[string][]byte{}
	for age, root := range w.roots {
		bucket := w.bucketIn(root, name)
		elements, whole := w.walk(w.rootOf(bucket))
		if !whole && len(elements) == 0 {
			sequence = max(sequence, sequenceOf(bucket))
			continue
		}
		for _, e := range elements {
			values[string(e.key)] = e.value
		}
		return values, max(sequence, sequenceOf(bucket)), w.sound && age == 0 && whole
	}
	return values, sequence, false
}

// walk returns the elements under a page in order, and whether it could read all of them.
func (w *wreck) walk(root []byte) (elements []element, whole bool) {
	whole = true
	visited := map[uint64]bool{}
	for pending := [][]byte{root}; len(pending) > 0; {
		page := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch kind, count := pageHeader(page); kind {
		case leafPage:
			found := leafElements(page)
			elements, whole = append(elements, found...), whole && len(found) == count
		case branchPage:
			for i := count - 1; i >= 0; i-- {
				if child := binary.NativeEndian.Uint64(page[pageHeaderSize+i*elementSize+8:]); !visited[child] {
					visited[child], pending = true, append(pending, w.page(child))
				}
			}
		default:
			whole = false
		}
	}
	return elements, whole
}

// pageHeader gives kind 0 for a page whose list of elements does not fit.
func pageHeader(page []byte) (kind uint16, count int) {
	if len(page) < pageHeaderSize {
		return 0, 0
	}
	count = int(binary.NativeEndian.Uint16(page[10:]))
	if len(page) < pageHeaderSize+count*elementSize {
		return 0, 0
	}
	return binary.NativeEndian.Uint16(page[8:]), count
}

func leafElements(page []byte) (elements []element) {
	kind, count := pageHeader(page)
	if kind != leafPage {
		return nil
	}
	for i := range count {
		rest := page[pageHeaderSize+i*elementSize:]
		field := func(n int) uint64 { return uint64(binary.NativeEndian.Uint32(rest[4*n:])) }
		key, value, end := field(1), field(1)+field(2), field(1)+field(2)+field(3)
		if key != 0 && end <= uint64(len(rest)) {
			elements = append(elements, element{rest[key:value], rest[value:end], field(0) == bucketElement})
		}
	}
	return elements
}

// file returns the bytes that ref describes, checked against its hash. With only
// an ID in ref, it takes the description from the file's own bucket.
func (w *wreck) file(ref transcript.File) (Blob, bool) {
	for _, root := range w.filePages[ref.ID] {
		blob := Blob{File: ref}
		elements, _ := w.walk(root)
		for _, e := range elements {
			switch {
			case len(e.key) != len(infoKey) && len(blob.data) < len(w.data):
				blob.data = append(blob.data, e.value...)
			case ref.SHA256 == "":
				_ = getJSON(e.value, "", &blob.File) // with no description, no hash matches
			}
		}
		if blob.ID == ref.ID && Digest(blob.data) == blob.SHA256 {
			blob.ModelCopy = nil
			return blob, true
		}
	}
	return Blob{}, false
}
