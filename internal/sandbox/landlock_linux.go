package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock's rights. The go-landlock library restricts all threads of a process, so it cannot confine one thread of the
// helper.
const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileRights are those that apply to a file that is no folder.
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// deviceRights are never granted.
	deviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	writeRights  = fileRights | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
)

// sharedDevices are the parts of /dev that commands may use. The rest has disks, and the user's terminals.
var sharedDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/shm"}

// landlockABI returns the version of Landlock that the kernel has, or 0.
func landlockABI() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset(attributes unix.LandlockRulesetAttr) (*ruleset, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{int(fd), attributes.Handled_access_fs}, nil
}

// allow grants rights to an open file or folder.
func (r *ruleset) allow(fd int, rights uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	switch {
	case errno == unix.EINVAL && rights&^fileRights != 0:
		return r.allow(fd, rights&fileRights)
	case errno != 0:
		return errno
	}
	return nil
}

// allowPath grants rights to a path.
func (r *ruleset) allowPath(path string, rights uint64) error {
	fd, err := openExactly(path)
	return r.allowOpened(path, fd, err, rights)
}

// allowOpened takes the result of opening a path, grants the rights and closes it. What could not be opened is not granted.
func (r *ruleset) allowOpened(path string, fd int, openErr error, rights uint64) error {
	if openErr != nil {
		return nil
	}
	defer unix.Close(fd)
	// EBADFD stands for a file that Landlock does not govern, such as a mounted namespace.
	if err := r.allow(fd, rights); err != nil && !errors.Is(err, unix.EBADFD) {
		return fmt.Errorf("cannot grant %s: %w", path, err)
	}
	return nil
}

// allowAround grants rights to a path, except for the hidden paths below it. That is done by granting their siblings,
// so the folders above them get no rights of their own.
func (r *ruleset) allowAround(path string, rights uint64, hiddenPaths []string) error {
	// partly holds the entries of path that are hidden, or that have something hidden below them.
	partly := map[string]bool{}
	for _, hiddenPath := range hiddenPaths {
		if hiddenPath == path {
			return nil
		}
		if isWithin(path, hiddenPath) {
			name, _, _ := strings.Cut(strings.TrimPrefix(hiddenPath[len(path):], "/"), "/")
			partly[name] = true
		}
	}
	if len(partly) == 0 {
		return r.allowPath(path, rights)
	}
	dirFD, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	dir := os.NewFile(uintptr(dirFD), path)
	var names []string
	if err == nil { // What cannot be listed is not granted.
		defer dir.Close()
		names, _ = dir.Readdirnames(-1)
	}
	for _, name := range names {
		if partly[name] {
			err = r.allowAround(filepath.Join(path, name), rights, hiddenPaths)
		} else {
			// A right to a symbolic link says nothing about its target.
			fd, openErr := unix.Openat(dirFD, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
			err = r.allowOpened(name, fd, openErr, rights)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// enforce restricts the calling thread.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// restrictFiles confines the calling thread to a layout, in which protected paths stay writable. Listing folders is not
// restricted, since the folders above a hidden path could not be listed otherwise.
func restrictFiles(abi int, l layout, streams []uintptr) error {
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: writeRights | deviceRights}
	if abi < 2 {
		attributes.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi < 3 {
		attributes.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= 6 {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	r, err := newRuleset(attributes)
	if err != nil {
		return err
	}
	defer unix.Close(r.fd)

	l["/"], l["/dev"] = readable, hidden
	for _, device := range sharedDevices {
		l[device] = writable
	}
	hiddenPaths := slices.DeleteFunc(l.paths(), func(path string) bool { return l[path] != hidden || !exists(path) })
	for path, access := range l {
		switch access {
		case readable:
			err = r.allowAround(path, readRights, hiddenPaths)
		case writable:
			err = r.allowAround(path, writeRights, hiddenPaths)
		}
		if err != nil {
			return err
		}
	}
	// A command may open its streams again, as /dev/stdout. For a pipe that needs no rule, and this fails.
	for _, fd := range streams {
		flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
		var stat unix.Stat_t
		if err != nil || unix.Fstat(int(fd), &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			continue
		}
		rights := uint64(readRights)
		if flags&unix.O_ACCMODE != unix.O_RDONLY {
			rights = fileRights
		}
		_ = r.allow(int(fd), rights)
	}
	return r.enforce()
}

// separateFromOtherCommands puts the calling thread in a Landlock domain that restricts next to nothing. A process cannot
// trace one outside its domain, or use that one's mounts through /proc. The first version of Landlock would forbid
// moving files between folders, so it is not used.
func separateFromOtherCommands(abi int) error {
	if abi < 2 {
		return nil
	}
	r, err := newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER | deviceRights})
	if err != nil {
		return err
	}
	defer unix.Close(r.fd)
	if err := r.allowPath("/", unix.LANDLOCK_ACCESS_FS_REFER); err != nil {
		return err
	}
	return r.enforce()
}
