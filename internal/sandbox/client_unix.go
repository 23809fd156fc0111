//go:build linux || darwin

package sandbox

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agent/internal/sandbox/network"
)

// helperTimeout bounds each wait for the helper, which a command may have stopped where nothing prevents that.
const helperTimeout = 30 * time.Second

var errHelperGone = errors.New("the sandbox's helper process has ended")

// A helper is the agent's handle on a session's helper process. The Session's lock covers it.
type helper struct {
	method   method
	cmd      *exec.Cmd
	control  *net.UnixConn
	requests *gob.Encoder
	gateway  *network.Gateway
	// ended is closed when the process has ended.
	ended    chan struct{}
	baseline *baseline
}

func startHelper(method method, temp string, options Options) (*helper, error) {
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	cmd, link, err := helperCommand(method, temp, theirs)
	if err != nil {
		control.Close()
		theirs.Close()
		return nil, err
	}
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = "/", []string{}, &stderr, time.Second
	// In a process session of its own, the helper gets no signal from the terminal and outlives a kill of the agent's group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	if err != nil {
		control.Close()
		link.Close()
		return nil, err
	}
	h := &helper{method: method, cmd: cmd, control: control, requests: gob.NewEncoder(control), ended: make(chan struct{})}
	var exitErr error
	go func() {
		defer close(h.ended)
		exitErr = cmd.Wait()
	}()

	// The helper sends one byte when it is running.
	_ = control.SetReadDeadline(time.Now().Add(helperTimeout))
	if _, err := control.Read(make([]byte, 1)); err != nil {
		link.Close()
		h.close()
		message, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return nil, fmt.Errorf("the sandbox did not start: %s", cmp.Or(message, cmp.Or(exitErr, err).Error()))
	}
	isolated := method.Mechanism == Bubblewrap
	gateway, err := network.Open(network.Options{Link: link, Isolated: isolated, Handler: options.Handler, Forbidden: options.Forbidden})
	if err != nil {
		h.close()
		return nil, fmt.Errorf("the sandbox's network did not start: %w", err)
	}
	h.gateway = gateway
	return h, nil
}

// socketPair returns one end as a connection, and the other as a file to pass on.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	conn, err := connOf(fds[0])
	if err != nil {
		unix.Close(fds[1])
		return nil, nil, err
	}
	return conn, os.NewFile(uintptr(fds[1]), "socket"), nil
}

// connOf takes over the descriptor of a Unix socket.
func connOf(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func (h *helper) hasEnded() bool {
	select {
	case <-h.ended:
		return true
	default:
		return false
	}
}

// close waits until the helper has killed the commands and ended.
func (h *helper) close() {
	h.control.Close()
	_ = h.cmd.Process.Signal(syscall.SIGCONT)
	select {
	case <-h.ended:
	case <-time.After(helperTimeout):
		_ = h.cmd.Process.Kill()
		<-h.ended
	}
	if h.gateway != nil {
		h.gateway.Close()
	}
}

// send sends a request. If that fails the stream is of no more use, so the helper is ended.
func (h *helper) send(request request, files ...*os.File) error {
	var rights []byte
	if len(files) > 0 {
		var fds []int
		for _, file := range files {
			fds = append(fds, int(file.Fd())) // Fd also makes a file blocking, as a command expects it to be.
		}
		rights = unix.UnixRights(fds...)
	}
	_ = h.control.SetWriteDeadline(time.Now().Add(helperTimeout))
	if _, _, err := h.control.WriteMsgUnix([]byte{0}, rights, nil); err != nil || h.requests.Encode(request) != nil {
		h.control.Close()
		return errHelperGone
	}
	return nil
}

// setBaseline tells the helper what to put back if the agent dies while a command runs. Nil stands for nothing.
func (h *helper) setBaseline(baseline *baseline) {
	if !reflect.DeepEqual(baseline, h.baseline) && h.send(request{Baseline: baseline}) == nil {
		h.baseline = baseline
	}
}

func (h *helper) spawn(spawn spawnRequest, files [3]*os.File) (*child, error) {
	conn, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	spawn.Method = h.method
	err = h.send(request{Spawn: &spawn}, theirs, files[0], files[1], files[2])
	theirs.Close()
	_ = conn.SetDeadline(time.Now().Add(helperTimeout))
	c := &child{conn: conn, decoder: json.NewDecoder(conn)}
	var answer started
	switch {
	case err != nil || c.decoder.Decode(&answer) != nil:
		err = errHelperGone
	case answer.Errno != 0:
		err = &fs.PathError{Op: "start", Path: spawn.Program, Err: answer.Errno}
	case answer.Failure != "":
		err = fmt.Errorf("cannot set up the sandbox: %s", answer.Failure)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	_ = conn.SetDeadline(time.Time{})
	if h.method.Mechanism != Bubblewrap {
		c.leader = answer.Pid
	}
	c.wait = sync.OnceValues(c.readExit)
	return c, nil
}

// A child is the agent's handle on a command that the helper has started.
type child struct {
	conn    *net.UnixConn
	decoder *json.Decoder
	// leader is the ID of the command's process session, or 0 if the command is in a PID namespace.
	leader int
	wait   func() (Exit, error)
}

func (c *child) readExit() (exit Exit, err error) {
	if c.decoder.Decode(&exit) != nil {
		return Exit{}, errHelperGone
	}
	return exit, nil
}

func (c *child) signal(signal syscall.Signal) {
	_ = json.NewEncoder(c.conn).Encode(signalRequest{Signal: signal}) // If the helper has gone, wait says so.
	if signal == syscall.SIGKILL {
		_ = c.conn.SetDeadline(time.Now().Add(helperTimeout))
	}
}

// finish kills what is left of the command, and reports whether anything was.
func (c *child) finish() (leftovers bool) {
	defer c.conn.Close()
	_ = c.conn.SetDeadline(time.Now().Add(helperTimeout))
	sendErr := json.NewEncoder(c.conn).Encode(signalRequest{Last: true})
	var answer finished
	if _, err := c.wait(); sendErr == nil && err == nil && c.decoder.Decode(&answer) == nil {
		return answer.Leftovers
	}
	// The helper has gone. A PID namespace has ended with it, but elsewhere the command goes on.
	return c.leader != 0 && killAll(func() []int { return membersOf(c.leader) })
}

// mayWrite reports whether this process may write to a file or folder.
func mayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// duplicate returns a file that stays open when the original is closed.
func duplicate(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// readAvailable reads from a pipe without waiting, whatever its deadline.
func readAvailable(pipe *os.File, buffer []byte) (n int, err error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { n, err = unix.Read(int(fd), buffer) })
	if controlErr != nil || err != nil || n == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return n, nil
}
