package tool

import (
	"os"

	"golang.org/x/sys/unix"
)

// openWithoutLinks opens an existing file or folder, and fails if any element of its path is a symbolic link.
func openWithoutLinks(path string, flag int) (*os.File, error) {
	return os.OpenFile(path, flag|unix.O_NOFOLLOW_ANY, 0)
}
