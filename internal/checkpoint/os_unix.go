//go:build unix

package checkpoint

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a file the owner that another has, if this user may.
func keepOwner(file *os.File, other fs.FileInfo) {
	sys := other.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(sys.Uid), int(sys.Gid))
}
