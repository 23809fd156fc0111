//go:build unix

package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// listing is a folder that is open for a walk. It makes its own system calls, since
// the os package's extra calls and allocations would add a third to a checkpoint's time.
type listing struct{ fd int }

func openListing(workspace *os.Root) (l listing, err error) {
	dir, err := workspace.Open(".")
	if err != nil {
		return l, err
	}
	defer dir.Close()
	return listing{int(dir.Fd())}.open(".")
}

// open opens a folder in this one, and never follows a link.
func (l listing) open(name string) (inner listing, err error) {
	err = retryInterrupted(func() error {
		inner.fd, err = unix.Openat(l.fd, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		return err
	})
	return inner, err
}

func (l listing) close() { unix.Close(l.fd) }

// appendNext appends some of the folder's items, with their names and stats. more is false after the last.
func (l listing) appendNext(items []item) (_ []item, more bool, err error) {
	var buffer [8 << 10]byte
	var size int
	err = retryInterrupted(func() error {
		size, err = unix.ReadDirent(l.fd, buffer[:])
		return err
	})
	if err != nil || size <= 0 {
		return items, false, err
	}
	_, _, names := unix.ParseDirent(buffer[:size], -1, make([]string, 0, 32))
	items = slices.Grow(items, len(names))
	var stat unix.Stat_t
	for _, name := range names {
		err := retryInterrupted(func() error { return unix.Fstatat(l.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, false, err
		}
		items = append(items, item{name: name, stat: fileStat{modeOf(&stat), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}})
	}
	return items, true, nil
}

func modeOf(stat *unix.Stat_t) fs.FileMode {
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return mode
	case unix.S_IFDIR:
		return mode | fs.ModeDir
	case unix.S_IFLNK:
		return mode | fs.ModeSymlink
	}
	return mode | fs.ModeIrregular
}

// retryInterrupted repeats a system call that a signal has interrupted, as happens on network file systems.
func retryInterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
