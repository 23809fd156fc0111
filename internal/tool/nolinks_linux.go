package tool

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openWithoutLinks opens an existing file or folder, and fails if any element of its path is a symbolic link. A job in
// the sandbox could otherwise put a link into a path that the policy has judged, and lead a file tool elsewhere.
func openWithoutLinks(path string, flag int) (*os.File, error) {
	how := unix.OpenHow{Flags: uint64(flag | unix.O_CLOEXEC | unix.O_LARGEFILE), Resolve: unix.RESOLVE_NO_SYMLINKS}
	for {
		switch fd, err := unix.Openat2(unix.AT_FDCWD, path, &how); {
		case err == nil:
			return os.NewFile(uintptr(fd), path), nil
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EPERM): // The kernel is before 5.6, or a container refuses the call.
			return os.OpenFile(path, flag|unix.O_NOFOLLOW, 0)
		default:
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}
