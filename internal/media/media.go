// Package media detects a file's type from its bytes, checks files against the limits for a delivery or a
// model, and makes the smaller copy of an image that a model needs.
package media

// File is a file's name and bytes, with the media type that was detected from the bytes.
type File struct {
	Name string
	Type string
	Data []byte
}
