package store

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"

	"agent/internal/transcript"
)

// The parts of bbolt's file layout that a pageReader needs.
const (
	pageHeaderSize   = 16 // ID (8 bytes), flags (2), number of elements (2), overflow (4)
	elementSize      = 16 // in a leaf: flags, offset, key size, value size (4 each); in a branch the last 8 are a page's ID
	bucketHeaderSize = 16 // root page (8), sequence (8); an inline bucket has root 0, and its page follows

	branchPage, leafPage = 1, 2
	bucketElement        = 1
)

// pageReader reads the pages of a damaged bbolt file directly, and skips whatever makes no
// sense. bbolt itself gives up at the first bad page, or crashes on it. The caller must
// verify the checksums of what a pageReader returns.
type pageReader struct {
	data     []byte
	pageSize int
	// roots are the pages that may list the top-level buckets, the likeliest first.
	roots [][]byte
	// rootIsCurrent says that the first root is that of the last commit.
	rootIsCurrent bool
	// filePages has the pages at which each file's bucket may begin.
	filePages map[string][][]byte
}

// element is a key of a bucket with its value.
type element struct {
	key, value []byte
	isBucket   bool
}

func newPageReader(data []byte) *pageReader {
	p := &pageReader{data: data, pageSize: os.Getpagesize(), filePages: map[string][][]byte{}}
	file := bytes.NewReader(data)
	var metas []metaPage
	if first, sound := readMetaPage(file, 0); sound && first.PageSize >= pageHeaderSize {
		metas, p.pageSize = append(metas, first), int(first.PageSize)
	}
	if second, sound := readMetaPage(file, int64(p.pageSize)); sound {
		metas = append(metas, second)
	}
	if len(metas) == 2 && metas[1].Tx > metas[0].Tx {
		slices.Reverse(metas)
	}
	for _, meta := range metas {
		p.roots = append(p.roots, p.page(meta.Root[0]))
	}
	p.rootIsCurrent = len(metas) == 2 && p.bucketIn(p.roots[0], recordsBucket) != nil
	p.scan()
	return p
}

// scan searches every page, including freed ones, for buckets that a broken tree no longer leads to.
func (p *pageReader) scan() {
	var lastRoot []byte
	var lastSequence uint64
	for at := 0; at < len(p.data); at += p.pageSize {
		page := p.data[at:]
		for _, e := range leafElements(page) {
			var ref transcript.File
			switch {
			case e.isBucket && bytes.Equal(e.key, recordsBucket):
				if sequenceOf(e.value) >= lastSequence {
					lastRoot, lastSequence = page, sequenceOf(e.value)
				}
			case e.isBucket && validID(string(e.key)):
				p.filePages[string(e.key)] = append(p.filePages[string(e.key)], p.rootOf(e.value))
			case bytes.Equal(e.key, infoKey) && getJSON(e.value, "", &ref) == nil:
				p.filePages[ref.ID] = append(p.filePages[ref.ID], page)
			}
		}
	}
	p.roots = append(p.roots, lastRoot)
}

// page returns the data from the start of a page to the end of the file, since a page may overflow into the next.
func (p *pageReader) page(id uint64) []byte {
	if id > uint64(len(p.data)/p.pageSize) {
		return nil
	}
	return p.data[int(id)*p.pageSize:]
}

// rootOf returns a bucket's root page, given the bucket's value in its parent.
func (p *pageReader) rootOf(bucket []byte) []byte {
	if len(bucket) < bucketHeaderSize {
		return nil
	}
	if root := binary.NativeEndian.Uint64(bucket); root != 0 {
		return p.page(root)
	}
	return bucket[bucketHeaderSize:]
}

func sequenceOf(bucket []byte) uint64 {
	if len(bucket) < bucketHeaderSize {
		return 0
	}
	return binary.NativeEndian.Uint64(bucket[8:])
}

func (p *pageReader) bucketIn(root, name []byte) []byte {
	elements, _ := p.walk(root)
	for _, e := range elements {
		if e.isBucket && bytes.Equal(e.key, name) {
			return e.value
		}
	}
	return nil
}

// bucket returns the values of a top-level bucket by their keys, and its sequence.
// current says that these are all that it held at the last commit.
func (p *pageReader) bucket(name []byte) (values map[string][]byte, sequence uint64, current bool) {
	values = map[string][]byte{}
	for age, root := range p.roots {
		bucket := p.bucketIn(root, name)
		elements, whole := p.walk(p.rootOf(bucket))
		if !whole && len(elements) == 0 {
			sequence = max(sequence, sequenceOf(bucket))
			continue
		}
		for _, e := range elements {
			values[string(e.key)] = e.value
		}
		return values, max(sequence, sequenceOf(bucket)), p.rootIsCurrent && age == 0 && whole
	}
	return values, sequence, false
}

// walk returns the elements under a page in order, and whether it could read all of them.
func (p *pageReader) walk(root []byte) (elements []element, whole bool) {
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
					visited[child], pending = true, append(pending, p.page(child))
				}
			}
		default:
			whole = false
		}
	}
	return elements, whole
}

// pageHeader returns a page's kind and number of elements. The kind is 0 if the page is too short for them.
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
func (p *pageReader) file(ref transcript.File) (Blob, bool) {
	for _, root := range p.filePages[ref.ID] {
		blob := Blob{File: ref}
		elements, _ := p.walk(root)
		for _, e := range elements {
			switch {
			case len(e.key) != len(infoKey) && len(blob.data) < len(p.data):
				blob.data = append(blob.data, e.value...)
			case ref.SHA256 == "":
				_ = getJSON(e.value, "", &blob.File) // If this fails, the check of the hash below fails too.
			}
		}
		if blob.ID == ref.ID && Digest(blob.data) == blob.SHA256 {
			blob.ModelCopy = nil
			return blob, true
		}
	}
	return Blob{}, false
}
