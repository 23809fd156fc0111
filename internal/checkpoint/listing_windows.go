package checkpoint

import (
	"errors"
	"io"
	"os"
)

// listing is a folder that is open for a walk.
type listing struct {
	root *os.Root
	file *os.File
}

func openListing(workspace *os.Root) (listing, error) { return listing{root: workspace}.open(".") }

// open opens a folder in this one, and never follows a link.
func (l listing) open(name string) (listing, error) {
	root, err := openChild(l.root, name)
	if err != nil {
		return listing{}, err
	}
	file, err := root.Open(".")
	if err != nil {
		root.Close()
		return listing{}, err
	}
	return listing{root, file}, nil
}

func (l listing) close() {
	l.file.Close()
	l.root.Close()
}

// appendNext appends some of the folder's items, with their names and stats. more is false after the last.
// Windows lists neither a change time nor an inode, so the time of modification has to do.
func (l listing) appendNext(items []item) (_ []item, more bool, err error) {
	infos, err := l.file.Readdir(256)
	if errors.Is(err, io.EOF) {
		return items, false, nil
	}
	for _, info := range infos {
		modified := info.ModTime().UnixNano()
		items = append(items, item{name: info.Name(), stat: fileStat{mode: info.Mode(), size: info.Size(), modified: modified, changed: modified}})
	}
	return items, err == nil, err
}
