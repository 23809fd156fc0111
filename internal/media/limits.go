package media

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Limits bounds the number, size and types of the files in one message.
type Limits struct {
	Files                 int
	FileBytes, TotalBytes int64
	Types                 []string
}

var (
	// Delivery bounds the files of one delivery.
	Delivery = Limits{
		Files: 3, FileBytes: 20 << 20, TotalBytes: 30 << 20,
		Types: slices.Concat(Playable, documentTypes),
	}
	// Model bounds the files of one message to a model.
	Model = Limits{
		Files: 3, FileBytes: 8 << 20, TotalBytes: 24 << 20,
		Types: []string{typePNG, typeJPEG, typeGIF, typeWebP, PDF},
	}
)

// Error says why a file was refused. It names the file, its type and what would be accepted.
type Error struct {
	Message string
	// TooLarge is set if the file was refused for its size.
	TooLarge bool
}

func (e *Error) Error() string { return e.Message }

func refuse(format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), TooLarge: true}
}

// Size writes a number of bytes for people, such as "20 MiB".
func Size(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Open reads the file at path, which may be a pipe, as Read does.
func (l Limits) Open(path string) (File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, refuse("%s does not exist", path)
	}
	if err != nil {
		return File{}, refuse("cannot read %s: %v", path, errors.Unwrap(err))
	}
	defer f.Close()
	return l.Read(path, f)
}

// Read takes one file from r, and reads at most one byte more than a file may
// have. A failure of r is returned wrapped; every other error is an *Error.
func (l Limits) Read(name string, r io.Reader) (File, error) {
	name = filepath.Base(name)
	if f, ok := r.(*os.File); ok {
		switch info, err := f.Stat(); {
		case err != nil: // The read below reports it.
		case info.IsDir():
			return File{}, refuse("%s is a directory; name a file in it", name)
		case info.Size() > l.FileBytes:
			return File{}, l.oversized(name, info.Size())
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, l.FileBytes+1))
	if err != nil {
		return File{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if int64(len(data)) > l.FileBytes {
		return File{}, tooLarge("%s is over the limit of %s for a file; make it smaller", name, Size(l.FileBytes))
	}
	found, err := l.acceptedType(name, data)
	if err != nil {
		return File{}, err
	}
	return File{Name: name, Type: found, Data: data}, nil
}

// Check returns an *Error if the files, taken together, exceed the limits.
func (l Limits) Check(files []File) error {
	if len(files) > l.Files {
		return refuse("%d files are too many; at most %d are accepted at once", len(files), l.Files)
	}
	var total int64
	var names []string
	for _, f := range files {
		if err := l.checkFile(f); err != nil {
			return err
		}
		total += int64(len(f.Data))
		names = append(names, f.Name)
	}
	if total > l.TotalBytes {
		return tooLarge("%s come to %s, over the limit of %s in all; send them separately",
			strings.Join(names, ", "), sizeOver(total, l.TotalBytes), Size(l.TotalBytes))
	}
	return nil
}

func (l Limits) checkFile(f File) error {
	found, err := l.acceptedType(f.Name, f.Data)
	if err == nil && found != f.Type && (found != typeM4A || f.Type != typeMP4) { // earlier versions label M4A as MP4
		return refuse("%s is labelled %q, but it is %s", f.Name, f.Type, describe(found))
	}
	return err
}

// acceptedType returns a file's type, or an *Error if the file is not accepted.
func (l Limits) acceptedType(name string, data []byte) (found string, err error) {
	switch {
	case len(data) == 0:
		return "", refuse("%s is empty; accepted are %s", name, l.accepted())
	case int64(len(data)) > l.FileBytes:
		return "", l.oversized(name, int64(len(data)))
	case slices.Contains(l.Types, PlainText): // Only a name tells one kind of text from another.
		found, err = deliveredType(name, data)
	default:
		found = TypeOf(data)
	}
	if err == nil && !slices.Contains(l.Types, found) {
		err = refuse("%s is %s, not one of %s%s", name, describe(found), l.accepted(), l.advice(found))
	}
	return found, err
}

func (l Limits) oversized(name string, size int64) error {
	return tooLarge("%s is %s, over the limit of %s for a file; make it smaller",
		name, sizeOver(size, l.FileBytes), Size(l.FileBytes))
}

// sizeOver formats size, in exact bytes if rounding would make it look equal to the limit.
func sizeOver(size, limit int64) string {
	if Size(size) == Size(limit) {
		return humanize.Comma(size) + " bytes"
	}
	return Size(size)
}

func (l Limits) accepted() string {
	names := slices.Clone(l.Types)
	for i, mediaType := range names {
		names[i] = cmp.Or(labels[mediaType], mediaType)
	}
	return strings.Join(names, ", ")
}

// advice suggests converting to the first accepted type of the same kind (image, audio or video) as the type found.
func (l Limits) advice(found string) string {
	kind, _, _ := strings.Cut(found, "/")
	for _, mediaType := range l.Types {
		if kind != "application" && strings.HasPrefix(mediaType, kind+"/") {
			return "; convert it to " + labels[mediaType]
		}
	}
	return ""
}
