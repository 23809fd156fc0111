package checkpoint

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// A running command can replace any path with a link at any time. An os.Root keeps that from leading out of the
// workspace. The functions here also keep it from leading to another place inside, such as .git or a secret file.

var (
	errNotFolder = errors.New("its folder has been replaced by a file or a link")
	errReplaced  = errors.New("it was replaced while it was being read")
	errOversized = errors.New("it is too large")
)

// openChild opens a folder in parent, and never follows a link.
func openChild(parent *os.Root, name string) (*os.Root, error) {
	listed, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !listed.IsDir() {
		return nil, errNotFolder
	}
	dir, err := parent.OpenRoot(name + "/.") // The dot keeps it from opening a named pipe, which would wait.
	if err != nil {
		return nil, err
	}
	opened, err := dir.Stat(".")
	if err == nil && !os.SameFile(listed, opened) {
		err = errNotFolder
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// openFolder opens the folder at a path in the workspace, and follows no link on the way.
func openFolder(workspace *os.Root, path string) (*os.Root, error) {
	if path == "" {
		return workspace.OpenRoot(".")
	}
	name, rest, deeper := strings.Cut(path, "/")
	dir, err := openChild(workspace, name)
	if err != nil || !deeper {
		return dir, err
	}
	defer dir.Close()
	return openFolder(dir, rest)
}

// readVersion reads the file or link with a name in dir, and never follows a link. The returned info is from before
// the reading. For any other kind of entry the version is absent.
func readVersion(dir *os.Root, name string, limit int64) (version Version, info fs.FileInfo, err error) {
	for range 5 {
		info, err = dir.Lstat(name)
		switch {
		case err != nil:
			return Version{}, nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := dir.Readlink(name)
			return Version{Kind: Link, Data: []byte(target)}, info, err
		case !info.Mode().IsRegular():
			return Version{}, info, nil
		case info.Size() > limit:
			return Version{}, info, errOversized
		}
		version = Version{Kind: File, Mode: info.Mode().Perm()}
		version.Data, err = readFile(dir, name, info, limit)
		if !errors.Is(err, errReplaced) {
			break
		}
	}
	return version, info, err
}

// readFile reads the file that listed describes. It fails if the name now stands for another.
func readFile(dir *os.Root, name string, listed fs.FileInfo, limit int64) ([]byte, error) {
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // Opening a named pipe would wait.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !os.SameFile(listed, opened) || !opened.Mode().IsRegular() {
		return nil, errReplaced
	}
	data := bytes.NewBuffer(make([]byte, 0, listed.Size()+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(file, limit+1))
	if size > limit {
		return nil, errOversized
	}
	return data.Bytes(), err
}
