package network

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// routineSockets are folders of sockets that the C library tries on its own and does without. A refusal is not
// worth reporting, since it would be blamed for whatever else made the command fail.
var routineSockets = []string{"/var/run/nscd/", "/run/nscd/", "/run/systemd/userdb/", "/run/systemd/resolve/", "/var/lib/sss/pipes/"}

// connectUnix connects a socket to a Unix address, if one of the session's commands listens there.
func (c *Command) connectUnix(n *notification, fd int, name []byte) error {
	if len(name) == 0 {
		return unix.EINVAL
	}
	if name[0] == 0 {
		return c.connectAbstract(fd, string(name))
	}
	path, _, _ := strings.Cut(string(name), "\x00")
	start := "cwd/"
	if strings.HasPrefix(path, "/") {
		start = "root"
	}
	// The file that is checked is the file that is connected to, whatever happens to the path meanwhile.
	file, err := unix.Open(n.proc(start+path), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	id, err := identify(n, file)
	if err != nil {
		return err
	}
	reached, err := c.gateway.fileOwner(id)
	switch {
	case err != nil:
		return err
	case reached == session:
		return connectSocket(c.ctx, fd, &unix.SockaddrUnix{Name: fmt.Sprintf("/proc/self/fd/%d", file)})
	case !slices.ContainsFunc(routineSockets, func(folder string) bool { return strings.HasPrefix(path, folder) }):
		c.refuseUnix(path)
	}
	// A listener in another namespace cannot be told from none. Programs expect this error from a stale socket.
	return unix.ECONNREFUSED
}

func (c *Command) connectAbstract(fd int, name string) error {
	reached, err := c.gateway.unixOwner(func(l unixListener) bool { return l.name == name })
	switch {
	case err != nil:
		return err
	case reached == session:
		return connectSocket(c.ctx, fd, &unix.SockaddrUnix{Name: name})
	case reached == user:
		c.refuseUnix("@" + name[1:])
	}
	return unix.ECONNREFUSED
}

func (c *Command) refuseUnix(name string) {
	_ = c.refuse("the Unix socket "+strconv.Quote(name), "no command of this session listens on it")
}

// unixOwner finds out whose the matching listeners in the commands' namespace are.
func (g *Gateway) unixOwner(matches func(unixListener) bool) (owner, error) {
	listeners, err := g.inside.unixListeners()
	found := nobody
	for _, l := range listeners {
		if !matches(l) {
			continue
		}
		if !g.options.Isolated && !g.owns(l.inode) {
			return user, nil
		}
		found = session
	}
	return found, err
}

// fileOwner finds out whose the listener at a socket file is. Two files can have the same fileID, for example in
// two subvolumes of Btrfs, so a match outside the session outweighs one inside.
func (g *Gateway) fileOwner(id fileID) (owner, error) {
	matches := func(l unixListener) bool { return l.file == id }
	if g.options.Isolated {
		outside, err := hostNamespace.unixListeners()
		if err != nil || slices.ContainsFunc(outside, matches) {
			return user, err
		}
	}
	return g.unixOwner(matches)
}

// identify returns the fileID of an open socket file.
func identify(n *notification, file int) (fileID, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(file, &stat); err != nil {
		return fileID{}, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return fileID{}, unix.ECONNREFUSED
	}
	device := uint64(stat.Dev) //nolint:unconvert // The type differs between architectures.
	id := fileID{major: unix.Major(device), minor: unix.Minor(device), inode: uint32(stat.Ino)}
	// On Btrfs and overlays, stat gives a made-up device. The table of mounts has the one that listeners report.
	mount, err := procField(fmt.Sprintf("/proc/self/fdinfo/%d", file), "mnt_id", 10)
	if err != nil {
		return fileID{}, err
	}
	mounts, err := os.ReadFile(n.proc("mountinfo"))
	for line := range strings.Lines(string(mounts)) {
		if rest, ok := strings.CutPrefix(line, strconv.Itoa(mount)+" "); ok {
			var parent int
			_, err = fmt.Sscanf(rest, "%d %d:%d", &parent, &id.major, &id.minor)
		}
	}
	return id, err
}
