package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/media"
	"agent/internal/transcript"
)

// chunkSize keeps values small, since bbolt rewrites a value whenever its page changes.
const chunkSize = 256 << 10

// Blob is a file's bytes together with the reference by which records name the file.
type Blob struct {
	transcript.File
	data []byte
}

// NewBlob gives a file its ID and its hash.
func NewBlob(file media.File) Blob {
	return Blob{transcript.File{
		ID: transcript.NewID(), Name: file.Name, MediaType: file.Type,
		Size: int64(len(file.Data)), SHA256: Digest(file.Data),
	}, file.Data}
}

// Attach returns the references for a record, and the blobs to commit with it.
func Attach(attachments []media.Attachment) (files []transcript.File, blobs []Blob) {
	for _, attachment := range attachments {
		original := NewBlob(attachment.File)
		blobs = append(blobs, original)
		if attachment.Copy != nil {
			smaller := NewBlob(*attachment.Copy)
			original.ModelCopy = &smaller.File
			blobs = append(blobs, smaller)
		}
		files = append(files, original.File)
	}
	return files, blobs
}

// Digest returns the SHA-256 of data in hexadecimal, as references to files have it.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// put gives the file a bucket of its own, so that no later write touches its pages.
func (b Blob) put(tx *bolt.Tx) error {
	bucket, err := tx.Bucket(filesBucket).CreateBucket([]byte(b.ID))
	if err != nil {
		return err
	}
	var n uint64
	for chunk := range slices.Chunk(b.data, chunkSize) {
		if err := bucket.Put(encodeNumber(n), chunk); err != nil {
			return err
		}
		n++
	}
	return putJSON(bucket, infoKey, b.File)
}

// File returns a stored file, checked against its hash.
func (s *Session) File(id string) (media.File, error) {
	return query(s, func(tx *bolt.Tx) (media.File, error) { return readFile(tx, id) })
}

func readFile(tx *bolt.Tx, id string) (media.File, error) {
	bucket := tx.Bucket(filesBucket).Bucket([]byte(id))
	if bucket == nil {
		return media.File{}, fmt.Errorf("file %q %w", id, ErrNotFound)
	}
	var ref transcript.File
	if err := getJSON(bucket.Get(infoKey), "file "+id, &ref); err != nil {
		return media.File{}, err
	}
	data := make([]byte, 0, min(max(ref.Size, 0), tx.Size()))
	for n := uint64(0); int64(len(data)) < ref.Size; n++ {
		chunk := bucket.Get(encodeNumber(n))
		if len(chunk) == 0 {
			break
		}
		data = append(data, chunk...)
	}
	if Digest(data) != ref.SHA256 {
		return media.File{}, damage("the file %q fails its checksum", ref.Name)
	}
	return media.File{Name: ref.Name, Type: ref.MediaType, Data: data}, nil
}
