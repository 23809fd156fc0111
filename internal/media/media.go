// Package media knows what a file is from its bytes, which files a delivery or
// a model may be given, and how to size an image for a model.
package media

// File is a file's bytes, with the type that they were found to have.
type File struct {
	Name string
	Type string
	Data []byte
}
