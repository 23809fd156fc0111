package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agent/internal/sandbox/network"
)

// superviseMetadata keeps a command from changing the mode and the times of files that it may not write, which Landlock
// would allow. The agent gets those system calls, and makes the change itself if the layout allows it.
func superviseMetadata(options *network.CommandOptions, method method, l layout) {
	if method.Mechanism != Landlock {
		return
	}
	options.Calls = append([]uint32{unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT}, oldChmodCalls...)
	options.OnCall = func(call network.Call) syscall.Errno {
		err := changeMetadata(call, l)
		if errno, isErrno := errors.AsType[syscall.Errno](err); isErrno || err == nil {
			return errno
		}
		return unix.EFAULT
	}
}

// A metadataCall is any of the supervised calls, in one form.
type metadataCall struct {
	// dir is a descriptor of the command's. If name is zero, the call is about that descriptor itself.
	dir int32
	// name and times are addresses in the command's memory.
	name, times uint64
	flags       uint64
	mode        uint32
}

func decodeMetadataCall(call network.Call) metadataCall {
	switch args := call.Args; call.Number {
	case unix.SYS_FCHMOD:
		return metadataCall{dir: int32(args[0]), mode: uint32(args[1])}
	case unix.SYS_FCHMODAT:
		return metadataCall{dir: int32(args[0]), name: args[1], mode: uint32(args[2])}
	case unix.SYS_UTIMENSAT:
		return metadataCall{dir: int32(args[0]), name: args[1], times: args[2], flags: args[3]}
	default:
		return metadataCall{dir: unix.AT_FDCWD, name: args[0], mode: uint32(args[1])}
	}
}

// changeMetadata opens the call's file, and judges and changes what it has opened. So nothing that the command does
// meanwhile can redirect the change.
func changeMetadata(call network.Call, l layout) error {
	decoded, process := decodeMetadataCall(call), fmt.Sprint("/proc/", call.Thread)
	memory, err := os.Open(process + "/mem")
	if err != nil {
		return err
	}
	defer memory.Close()
	fd, err := decoded.open(process, memory)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	opened := fmt.Sprint("/proc/self/fd/", fd)
	path, err := os.Readlink(opened)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	// A file without a name, such as a pipe or a file in memory, is the command's own business.
	isNameless := !filepath.IsAbs(path) || stat.Nlink == 0
	// The guard deals with protected paths. The agent may be root, and must not lend that to the command.
	access, _ := l.accessOf(path)
	isGranted := access == writable || access == protected || strings.HasPrefix(path, "/dev/shm/")
	isOwn := int(stat.Uid) == os.Geteuid() || call.Number == unix.SYS_UTIMENSAT && decoded.times == 0
	if !call.Valid() || !isOwn || !isGranted && !isNameless {
		return unix.EPERM
	}
	if call.Number != unix.SYS_UTIMENSAT {
		return unix.Chmod(opened, decoded.mode)
	}
	var times []unix.Timespec
	if decoded.times != 0 {
		times = make([]unix.Timespec, 2)
		buffer := make([]byte, binary.Size(times))
		if _, err := memory.ReadAt(buffer, int64(decoded.times)); err != nil {
			return unix.EFAULT
		}
		if _, err := binary.Decode(buffer, binary.NativeEndian, times); err != nil {
			return err
		}
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, opened, times, 0)
}

// open opens the call's file as the command would have found it.
func (c metadataCall) open(process string, memory *os.File) (int, error) {
	var name string
	if c.name != 0 {
		// The read may stop early, at the end of the command's memory.
		buffer := make([]byte, unix.PathMax)
		n, _ := memory.ReadAt(buffer, int64(c.name))
		text, _, isComplete := bytes.Cut(buffer[:n], []byte{0})
		if !isComplete {
			return -1, unix.EFAULT
		}
		if len(text) == 0 && c.flags&unix.AT_EMPTY_PATH == 0 {
			return -1, unix.ENOENT
		}
		name = string(text)
	}
	path, flags := fmt.Sprint(process, "/fd/", c.dir), unix.O_PATH|unix.O_CLOEXEC
	if c.dir == unix.AT_FDCWD {
		path = process + "/cwd"
	}
	if name != "" && c.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		flags |= unix.O_NOFOLLOW
	}
	// The C library reaches some files through /proc/self, which here would be the agent.
	switch rest, isOwn := strings.CutPrefix(name, "/proc/self/"); {
	case isOwn:
		path = process + "/" + rest
	case filepath.IsAbs(name):
		path = name
	case name != "":
		path += "/" + name
	}
	return unix.Open(path, flags, 0)
}
