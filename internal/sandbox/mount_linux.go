package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A mount is one entry of a layout on its way to being mounted.
type mount struct {
	// source is the path to mount on target. It is the same path unless a stand-in takes the target's place.
	source, target string
	writable       bool
	// tree is the descriptor of a detached copy of the source.
	tree int
}

// mountLayout gives the calling thread a mount namespace of its own, in which everything is read-only but for what the
// layout says.
func mountLayout(l layout, additions map[string]string, standIns standIns) error {
	mounts, err := planMounts(l, additions, standIns)
	if err != nil {
		return err
	}
	pinned := l.pinned()
	pin, err := standIns.folder(nil)
	if err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	defer func() {
		for _, m := range mounts {
			unix.Close(m.tree)
		}
	}()

	// A copy of a mount has the flags that the original had when it was made.
	if err := copyTrees(mounts, true); err != nil {
		return err
	}
	if err := makeReadOnly(); err != nil {
		return err
	}
	if err := copyTrees(mounts, false); err != nil {
		return err
	}
	// A folder cannot be renamed while anything in the namespace is mounted on it. These mounts are then covered by the
	// writable ones. So paths do not cross them, and files can still be moved in and out of the folders.
	for _, dir := range slices.Backward(pinned) {
		tree, err := copyTree(pin)
		if err == nil {
			err = attach(tree, dir)
			unix.Close(tree)
		}
		if err != nil && !isUnreachable(err) {
			return fmt.Errorf("cannot pin %s: %w", dir, err)
		}
	}
	for _, m := range mounts {
		if m.tree < 0 {
			continue
		}
		if err := attach(m.tree, m.target); err != nil && !isUnreachable(err) {
			return fmt.Errorf("cannot mount %s: %w", m.target, err)
		}
	}
	return nil
}

// planMounts returns a mount for each entry that exists, each folder before what it holds.
func planMounts(l layout, additions map[string]string, standIns standIns) (mounts []*mount, err error) {
	// This is the session's own, like the rest of /dev.
	l["/dev/shm"] = writable
	for path := range additions {
		if !l.is(path, hidden) {
			l[path] = protected
		}
	}
	for _, path := range l.paths() {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		m := &mount{source: path, target: path, writable: l[path] == writable, tree: -1}
		switch {
		case l[path] == hidden && info.IsDir():
			m.source, err = standIns.folder(l.entriesIn(path))
		case l[path] == hidden:
			m.source, err = standIns.unreadableFile(info)
		case additions[path] != "":
			m.source, err = standIns.file(append(readSmallFile(path), additions[path]...))
		case l[path] == readable:
			m.source = resolve(path)
		}
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

// entriesIn returns the existing entries below dir, relative to it. A folder's name ends with a slash.
func (l layout) entriesIn(dir string) (names []string) {
	for _, path := range l.paths() {
		name, isBelow := strings.CutPrefix(path, dir+"/")
		if !isBelow {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			names = append(names, name+"/")
		} else if err == nil {
			names = append(names, name)
		}
	}
	return names
}

func copyTrees(mounts []*mount, writable bool) error {
	for _, m := range mounts {
		if m.writable != writable {
			continue
		}
		tree, err := copyTree(m.source)
		if err != nil && !isUnreachable(err) {
			return fmt.Errorf("cannot mount %s: %w", m.target, err)
		}
		m.tree = tree
	}
	return nil
}

// makeReadOnly makes every mount read-only, except the session's own /proc.
func makeReadOnly() error {
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE})
	if err != nil {
		return os.NewSyscallError("mount_setattr", err)
	}
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, "/proc", 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}))
}

// openExactly opens a path without following any link. A job may have put one there since the layout was made.
func openExactly(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// isUnreachable reports whether an error from openExactly means that a command could not open the path either.
func isUnreachable(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EACCES)
}

// copyTree returns the descriptor of a detached mount of path, or -1.
func copyTree(path string) (int, error) {
	fd, err := openExactly(path)
	if err != nil {
		return -1, err
	}
	defer unix.Close(fd)
	return unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
}

func attach(tree int, path string) error {
	fd, err := openExactly(path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.MoveMount(tree, "", fd, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}
