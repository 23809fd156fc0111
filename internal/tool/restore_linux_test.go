package tool

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestARewindWorksInAFolderThatIsNotWritable(t *testing.T) {
	b := newBench(t, map[string]string{"locked/a": "changed\n"})
	b.must(os.Chmod(b.path("locked/a"), 0o666))
	b.must(os.Chmod(b.path("locked"), 0o555))
	defer func() { _ = os.Chmod(b.path("locked"), 0o755) }()
	if os.Getuid() == 0 { // Root may write anywhere, so this thread becomes nobody to the file system.
		b.must(os.Chmod(filepath.Dir(filepath.Dir(b.env.Workspace)), 0o755))
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		b.must(unix.Setfsuid(65534))
		defer func() { b.must(unix.Setfsuid(0)) }()
	}
	snapshot, err := Snap(b.env.Workspace, "locked/a")
	b.must(err)
	b.must(snapshot.Restore([]byte("old\n"), true))
	b.holds("locked/a", "old\n")
	b.says(fmt.Sprint(snapshot.Restore(nil, false)), "locked is not writable")
}
