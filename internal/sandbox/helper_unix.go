//go:build linux || darwin

package sandbox

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// helperArgument makes the binary a helper. The session's temporary folder follows it.
const helperArgument = "__sandbox-helper"

// The descriptors that the helper inherits. Only Linux has the last two.
const (
	controlFD = 3 + iota
	linkFD
	executableFD
)

// daemonGrace is how long daemons may take to end by themselves, and then after SIGTERM. Git often starts one for a
// moment, and leaves lock files behind if that is killed.
const daemonGrace = 150 * time.Millisecond

// Entering the helper here serves every binary that uses the package, test binaries too, and spares it most of the
// program's initialisation. It also keeps the main thread, which cannot end, from ever being confined for a command.
func init() {
	if len(os.Args) != 3 || os.Args[1] != helperArgument {
		return
	}
	if err := runHelper(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// A spawner is the state of the helper process.
type spawner struct {
	confiner *confiner
	// baseline is used only by the goroutine that reads requests.
	baseline *baseline

	mu sync.Mutex
	// running has a channel for the end of each command's first process, by process ID, until the command is finished.
	running map[int]chan Exit
}

// runHelper starts commands until the agent closes the control socket or dies, and then cleans up after them.
func runHelper(temp string) error {
	// Commands must inherit nothing, not even what the agent inherited by accident.
	inherited, _ := os.ReadDir("/dev/fd")
	for _, entry := range inherited {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	control, err := connOf(controlFD)
	if err != nil {
		return fmt.Errorf("%s is for the agent's own use: %w", helperArgument, err)
	}
	// Ignoring these signals instead would make commands ignore them too.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT, unix.SIGTSTP)
	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, unix.SIGCHLD)
	if _, err := control.Write([]byte{0}); err != nil {
		return err
	}
	s := &spawner{running: map[int]chan Exit{}}
	s.confiner, err = newConfiner()
	if err != nil {
		return err
	}
	go func() {
		for range childEnded {
			s.mu.Lock()
			s.reap()
			s.mu.Unlock()
		}
	}()
	requests := gob.NewDecoder(exactReader{control})
	for open := true; open; {
		open = s.serve(control, requests)
	}

	// The lock is never released, since the process ends next.
	s.mu.Lock()
	killAll(func() []int {
		pids := descendantsOf(os.Getpid())
		for leader := range s.running {
			pids = append(pids, membersOf(leader)...)
		}
		return pids
	})
	if len(s.running) > 0 && s.baseline != nil {
		(&repair{baseline: s.baseline, acceptHarmless: true}).restore()
	}
	return removeTree(temp)
}

// serve handles one request, and reports whether the control socket is still open.
func (s *spawner) serve(control *net.UnixConn, requests *gob.Decoder) bool {
	fds, err := receiveFiles(control)
	var request request
	if err != nil || requests.Decode(&request) != nil {
		return false
	}
	if request.Spawn == nil {
		s.baseline = request.Baseline
		return true
	}
	if len(fds) != 4 { // The helper is out of descriptors. The agent sees its socket close.
		closeAll(fds)
		return true
	}
	defer closeAll(fds[1:])
	conn, err := connOf(fds[0])
	if err != nil {
		return true
	}
	encoder := json.NewEncoder(conn)
	answer, exit := s.start(request.Spawn, fds[1:])
	_ = encoder.Encode(answer) // If the agent has gone, the control socket says so.
	go func() {
		defer conn.Close()
		if exit != nil {
			s.attend(answer.Pid, exit, encoder, json.NewDecoder(conn))
		}
	}()
	return true
}

// An exactReader keeps gob from reading ahead, which would drop the files that are attached to the next request.
type exactReader struct{ io.Reader }

func (r exactReader) ReadByte() (byte, error) {
	var next [1]byte
	_, err := io.ReadFull(r.Reader, next[:])
	return next[0], err
}

// receiveFiles reads the byte before a request, and returns the descriptors that are attached to it.
func receiveFiles(control *net.UnixConn) ([]int, error) {
	rights := make([]byte, unix.CmsgSpace(4*4))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:n])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return unix.ParseUnixRights(&messages[0])
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}

// start starts a command. The channel is nil if that failed.
func (s *spawner) start(spawn *spawnRequest, files []int) (started, chan Exit) {
	attributes := &syscall.ProcAttr{Dir: spawn.Dir, Env: spawn.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, fd := range files {
		attributes.Files = append(attributes.Files, uintptr(fd))
	}
	// The lock keeps the process from being reaped before it is registered.
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := s.confiner.start(spawn, attributes)
	if answer.Pid == 0 {
		return answer, nil
	}
	exit := make(chan Exit, 1)
	s.running[answer.Pid] = exit
	return answer, exit
}

// forkExec starts a program that inherits the confinement of the calling thread.
func forkExec(program string, args []string, attributes *syscall.ProcAttr) started {
	pid, err := syscall.ForkExec(program, args, attributes)
	if errno, isErrno := errors.AsType[syscall.Errno](err); isErrno {
		return started{Errno: errno}
	}
	if err != nil {
		return started{Failure: err.Error()}
	}
	return started{Pid: pid}
}

// reap collects the children that have ended, orphans included, and reports whether any child is left. The caller holds
// s.mu.
func (s *spawner) reap() (hasChildren bool) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 {
			return !errors.Is(err, unix.ECHILD)
		}
		exit := Exit{Code: status.ExitStatus()}
		if status.Signaled() {
			exit = Exit{Signal: status.Signal()}
		}
		select {
		case s.running[pid] <- exit:
		default:
		}
	}
}

// attend reports a command's end, and carries out the agent's requests about it.
func (s *spawner) attend(leader int, exit chan Exit, encoder *json.Encoder, decoder *json.Decoder) {
	var reporter sync.WaitGroup
	reporter.Go(func() { _ = encoder.Encode(<-exit) })
	for {
		var request signalRequest
		if decoder.Decode(&request) != nil {
			// The agent has gone. The command stays registered, so that the baseline is put back.
			killAll(func() []int { return membersOf(leader) })
			return
		}
		if request.Last {
			break
		}
		signalAll(membersOf(leader), request.Signal)
	}
	leftovers := s.finish(leader)
	reporter.Wait()
	_ = encoder.Encode(finished{Leftovers: leftovers})
}

// finish kills a command's processes and, if no other command is running, all daemons. It reports whether there were any.
func (s *spawner) finish(leader int) (leftovers bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.running, leader)
	if adoptsOrphans && !s.reap() {
		return false
	}
	leftovers = killAll(func() []int { return membersOf(leader) })
	daemons := func() []int { return descendantsOf(os.Getpid()) }
	if len(s.running) == 1 && !awaitEnd(daemons, daemonGrace) {
		leftovers = true
		signalAll(daemons(), unix.SIGTERM)
		awaitEnd(daemons, daemonGrace)
		killAll(daemons)
	}
	s.reap()
	// If the first process is still dying, nothing will report its end once the command is forgotten.
	select {
	case s.running[leader] <- Exit{Signal: unix.SIGKILL}:
	default:
	}
	return leftovers
}
