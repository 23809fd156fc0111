package exchange

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"agent/internal/model"
)

// An SDK copies a request's body several times while it encodes it, which costs hundreds of megabytes for
// a conversation with images. So an adapter is given a short placeholder instead of each file's bytes, and
// the transport streams the file's base64 where it finds the placeholder.

// Once encoded as base64, a placeholder reads as a random prefix followed by the file's index in decimal.
const (
	prefixLength      = 24
	placeholderLength = 32
)

// detachedFiles holds the bytes that were taken out of one request.
type detachedFiles struct {
	// prefix is new for each request, so that no text in the conversation can hold it.
	prefix string
	data   [][]byte
}

// detachedKey is the context key for a request's detachedFiles.
type detachedKey struct{}

// detachFiles returns messages with a placeholder for the bytes of each file, and a context that holds
// the bytes.
func detachFiles(ctx context.Context, messages []model.Message) (context.Context, []model.Message) {
	files := detachedFiles{prefix: rand.Text()[:prefixLength]}
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Media = slices.Clone(messages[i].Media)
		for j := range messages[i].Media {
			file := &messages[i].Media[j]
			placeholder := fmt.Sprintf("%s%0*d", files.prefix, placeholderLength-prefixLength, len(files.data))
			files.data = append(files.data, file.Data)
			file.Data, _ = base64.StdEncoding.DecodeString(placeholder) // Any 32 letters and digits decode.
		}
	}
	return context.WithValue(ctx, detachedKey{}, files), messages
}

// attachFiles returns a copy of r whose body has the files from r's context instead of their placeholders.
func attachFiles(r *http.Request) (*http.Request, error) {
	files, _ := r.Context().Value(detachedKey{}).(detachedFiles)
	if len(files.data) == 0 {
		return r, nil
	}
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Body, r.ContentLength = files.expand(body)
	r.GetBody = func() (io.ReadCloser, error) {
		expanded, _ := files.expand(body)
		return expanded, nil
	}
	return r, nil
}

// expand returns a reader of body with each placeholder replaced by its file, and the number of bytes that
// the reader yields.
func (f detachedFiles) expand(body []byte) (io.ReadCloser, int64) {
	const digits = placeholderLength - prefixLength
	var parts []io.Reader
	length := len(body)
	for {
		before, after, found := bytes.Cut(body, []byte(f.prefix))
		parts = append(parts, bytes.NewReader(before))
		if !found {
			return io.NopCloser(io.MultiReader(parts...)), int64(length)
		}
		index, _ := strconv.Atoi(string(after[:digits])) // detachFiles wrote these digits, so they are valid.
		parts = append(parts, &base64Reader{data: f.data[index]})
		length += base64.StdEncoding.EncodedLen(len(f.data[index])) - placeholderLength
		body = after[digits:]
	}
}

// base64Reader encodes data as base64, one chunk at a time.
type base64Reader struct {
	data    []byte
	encoded bytes.Buffer
}

func (r *base64Reader) Read(p []byte) (int, error) {
	const chunk = 3 << 13 // A multiple of 3 needs no padding.
	if r.encoded.Len() == 0 {
		n := min(len(r.data), chunk)
		r.encoded.Reset()
		r.encoded.Write(base64.StdEncoding.AppendEncode(r.encoded.AvailableBuffer(), r.data[:n]))
		r.data = r.data[n:]
	}
	return r.encoded.Read(p)
}
