package network

import (
	"context"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"agent/internal/crash"
)

// maxPendingCalls bounds the calls of one command that are performed at once, since each may hold a thread.
const maxPendingCalls = 256

// supervise answers a command's notifications until it is closed or its processes have ended. It then closes
// listener, after which the kernel fails the supervised calls of any process that is left.
func (g *Gateway) supervise(id uint64, listener int) {
	defer unix.Close(listener)
	c := g.findCommand(func(c *Command) bool { return c.id == id })
	if c == nil {
		return
	}
	closed, closer, err := os.Pipe()
	if err != nil {
		return
	}
	defer closed.Close()
	defer closer.Close()
	defer context.AfterFunc(c.ctx, func() { closer.Close() })()

	var calls errgroup.Group
	calls.SetLimit(maxPendingCalls)
	for awaitNotification(listener, int(closed.Fd())) {
		n := &notification{listener: listener}
		if _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n.request)); err != nil {
			if errors.Is(err, unix.ENOENT) { // A signal has interrupted the call.
				continue
			}
			break
		}
		calls.Go(func() error {
			defer crash.Guard()
			c.perform(n)
			return nil
		})
	}
	_ = calls.Wait()
}

// awaitNotification waits until listener has a notification. It returns false if there will be none, or if closed
// becomes readable.
func awaitNotification(listener, closed int) bool {
	for {
		fds := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(closed), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, -1)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil, fds[1].Revents != 0, fds[0].Revents&unix.POLLHUP != 0:
			return false
		case fds[0].Revents&unix.POLLIN != 0:
			return true
		}
	}
}

func (c *Command) perform(n *notification) {
	switch n.call {
	case unix.SYS_CONNECT:
		n.answer(errnoOf(c.connect(n)))
	case unix.SYS_LISTEN:
		c.noteListener(n)
		n.resume()
	case unix.SYS_SOCKETPAIR:
		n.answer(errnoOf(makePair(n)))
	default:
		n.answer(c.options.OnCall(Call{Thread: int(n.thread), Number: n.call, Args: n.arguments, Valid: n.valid}))
	}
}

// noteListener records that the socket on which a command is about to listen is the session's own. The command
// could swap the descriptor meanwhile, but only for another socket that it holds.
func (c *Command) noteListener(n *notification) {
	link, _ := os.Readlink(n.proc(fmt.Sprintf("fd/%d", n.fd())))
	var inode uint32
	if _, err := fmt.Sscanf(link, "socket:[%d]", &inode); err == nil && n.valid() {
		c.servers.add(inode)
	}
}

// makePair answers a request for a pair of datagram sockets with a pair of packet sockets. They keep messages
// apart just as well, but can send only to each other.
func makePair(n *notification) error {
	memory, err := n.memory(os.O_WRONLY)
	if err != nil {
		return err
	}
	defer memory.Close()
	flags := int(n.arguments[1])
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|flags&unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	defer unix.Close(pair[1])
	var numbers []byte
	for _, fd := range pair {
		number, err := n.giveFD(fd, noFD, flags)
		if err != nil {
			return err
		}
		numbers = native.AppendUint32(numbers, uint32(number))
	}
	if _, err := memory.WriteAt(numbers, offsetOf(n.arguments[3])); err != nil {
		return unix.EFAULT
	}
	return nil
}
