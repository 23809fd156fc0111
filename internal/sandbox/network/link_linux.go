package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// NewLink returns the two ends of a connection between a Gateway and its Helper. Pass the first to Open, and the
// second to the helper process. No command may get hold of either.
func NewLink() (agent, helper *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "network link"), os.NewFile(uintptr(fds[1]), "network link"), nil
}

// A message is one packet on the link. The Helper starts with CanNotify. After that it sends a Command with the
// descriptor for its notifications, or answers the Gateway's Socket with a descriptor or an Errno.
type message struct {
	CanNotify bool
	Command   uint64
	Socket    [3]int // the arguments of socket(2)
	Errno     unix.Errno
}

// noFD stands for the descriptor of a message that has none.
const noFD = -1

// A link is one end of NewLink.
type link struct {
	conn *net.UnixConn

	requestMu sync.Mutex       // held from a request until its reply
	replies   chan socketReply // closed when the link breaks
}

type socketReply struct {
	fd    int
	errno unix.Errno
}

// newLink takes over file.
func newLink(file *os.File) (*link, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, errors.New("the link is not a Unix socket")
	}
	return &link{conn: unixConn, replies: make(chan socketReply, 1)}, nil
}

func (l *link) send(m message, fd int) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var rights []byte
	if fd != noFD {
		rights = unix.UnixRights(fd)
	}
	_, _, err = l.conn.WriteMsgUnix(data, rights, nil)
	return err
}

// receive returns the next message and its descriptor, which the caller must close.
func (l *link) receive() (m message, fd int, err error) {
	data, control := make([]byte, 256), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := l.conn.ReadMsgUnix(data, control)
	if err != nil {
		return m, noFD, err
	}
	fd = noFD
	if controls, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(controls) > 0 {
		if fds, _ := unix.ParseUnixRights(&controls[0]); len(fds) > 0 {
			fd = fds[0]
		}
	}
	return m, fd, json.Unmarshal(data[:n], &m)
}

// requestSocket is the namespace of the helper process.
func (l *link) requestSocket(domain, kind, protocol int) (int, error) {
	l.requestMu.Lock()
	defer l.requestMu.Unlock()
	if err := l.send(message{Socket: [3]int{domain, kind, protocol}}, noFD); err != nil {
		return noFD, err
	}
	reply, open := <-l.replies
	switch {
	case !open:
		return noFD, net.ErrClosed
	case reply.errno != 0:
		return noFD, reply.errno
	case reply.fd == noFD: // The kernel drops a descriptor for which the receiver has no room.
		return noFD, unix.EMFILE
	}
	return reply.fd, nil
}

// openLink waits for the Helper's first message, and then serves the link until the Gateway closes.
func (g *Gateway) openLink() (canNotify bool, err error) {
	g.link, err = newLink(g.options.Link)
	if err != nil {
		return false, err
	}
	g.spawn(func() {
		<-g.ctx.Done()
		g.link.conn.Close()
	})
	first, _, err := g.link.receive()
	if err != nil {
		return false, fmt.Errorf("the helper process did not answer: %w", err)
	}
	g.spawn(g.readLink)
	return first.CanNotify, nil
}

func (g *Gateway) readLink() {
	defer close(g.link.replies)
	for {
		m, fd, err := g.link.receive()
		switch {
		case err != nil:
			return
		case m.Command == 0:
			g.link.replies <- socketReply{fd, m.Errno}
		case fd != noFD:
			g.spawn(func() { g.supervise(m.Command, fd) })
		}
	}
}
