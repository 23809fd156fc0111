//go:build unix

package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func lockFile(file *os.File, mode lockMode) error {
	how := syscall.LOCK_SH
	if mode == exclusive {
		how = syscall.LOCK_EX
	}
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errLocked
	}
	return err
}

// unlockFile ends the lock at once. Closing would not, while a child that is about to start still shares the file.
func unlockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// keepOwner gives a file the owner that another has, if this user may.
func keepOwner(file *os.File, other fs.FileInfo) {
	sys := other.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(sys.Uid), int(sys.Gid))
}
