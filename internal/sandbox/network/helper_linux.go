package network

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Helper is the helper process's side of a Gateway.
type Helper struct{ link *link }

// Attach takes over the helper's end of the link, and serves it until the Gateway closes. Call it before starting
// any command, because it ends a thread, and that would trigger the death signal of the thread's children.
func Attach(file *os.File) (*Helper, error) {
	l, err := newLink(file)
	if err != nil {
		return nil, err
	}
	if err := l.send(message{CanNotify: canNotify()}, noFD); err != nil {
		l.conn.Close()
		return nil, err
	}
	h := &Helper{l}
	go h.serveSockets()
	return h, nil
}

// Confine restricts the calling thread, and the processes that it goes on to start. The thread must be locked, and
// must end without being unlocked. Confine sets no_new_privs.
func (h *Helper) Confine(ticket Ticket) error {
	fd, err := installFilter(rulesFor(ticket), ticket.Supervised)
	if err != nil {
		return fmt.Errorf("cannot filter the command's sockets: %w", err)
	}
	if fd == noFD {
		return nil
	}
	defer unix.Close(fd)
	return h.link.send(message{Command: ticket.Command}, fd)
}

func (h *Helper) serveSockets() {
	defer h.link.conn.Close()
	for {
		request, _, err := h.link.receive()
		if err != nil {
			return
		}
		fd, err := hostNamespace(request.Socket[0], request.Socket[1], request.Socket[2])
		if err != nil {
			err = h.link.send(message{Errno: errnoOf(err)}, noFD)
		} else {
			err = h.link.send(message{}, fd)
			unix.Close(fd)
		}
		if err != nil {
			return
		}
	}
}

// canNotify tries a filter with notifications on a thread that then ends. It fails before Linux 5.9, and under
// another supervisor, such as some container runtimes or another sandbox.
func canNotify() bool {
	result := make(chan bool)
	go func() {
		runtime.LockOSThread()
		fd, err := installFilter(nil, true)
		if err != nil {
			result <- false
			return
		}
		// A kernel that knows this request complains only that there is no such notification.
		_, err = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&addFD{source: uint32(fd)}))
		unix.Close(fd)
		result <- errors.Is(err, unix.ENOENT)
	}()
	return <-result
}
