//go:build unix

package httpapi

import (
	"fmt"
	"os"
	"syscall"
)

// makePrivate closes dir to other users, and refuses a folder that another user made.
func makePrivate(dir string) error {
	stat, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !stat.IsDir() || int(stat.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of yours, so it cannot hold agent's socket: remove it, or set TMPDIR", dir)
	}
	return os.Chmod(dir, 0o700)
}
