package network

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

// The tests run this binary again, as a helper process and as commands that do what the test tells them.
func TestMain(m *testing.M) {
	switch os.Args[0] {
	case "helper":
		runHelper()
	case "isolated helper":
		raiseLoopback()
		runHelper()
	case "command":
		runCommand()
	default:
		goleak.VerifyTestMain(m)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func raiseLoopback() {
	request := must(unix.NewIfreq("lo"))
	request.SetUint16(unix.IFF_UP)
	fd := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))
	check(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}

// A launch asks the helper process for a command, whose input and output is the descriptor that comes with it.
type launch struct {
	Ticket Ticket
	Env    []string
}

func runHelper() {
	helper := must(Attach(os.NewFile(3, "link")))
	control := must(newLink(os.NewFile(4, "control"))).conn
	var commands sync.WaitGroup
	defer commands.Wait()
	for {
		data, rights := make([]byte, 1<<14), make([]byte, unix.CmsgSpace(4))
		n, _, _, _, err := control.ReadMsgUnix(data, rights)
		if err != nil {
			return
		}
		var l launch
		check(json.Unmarshal(data[:n], &l))
		stream := os.NewFile(uintptr(must(unix.ParseUnixRights(&must(unix.ParseSocketControlMessage(rights))[0]))[0]), "stream")
		commands.Go(func() {
			runtime.LockOSThread()
			check(helper.Confine(l.Ticket))
			cmd := exec.Cmd{Path: "/proc/self/exe", Args: []string{"command"}, Env: l.Env, Stdin: stream, Stdout: stream, Stderr: os.Stderr}
			check(cmd.Start())
			stream.Close()
			_ = cmd.Wait()
		})
	}
}

// noExitDelay keeps the race detector from sleeping for a second when a process ends.
const noExitDelay = "GORACE=atexit_sleep_ms=0"

// A setup is one of the ways in which a Gateway can run.
type setup struct{ isolated, standIns, unsupervised bool }

// eachSetup runs a test with and without a network namespace, and with and without stand-ins.
func eachSetup(t *testing.T, test func(*testing.T, *testSession)) {
	for name, s := range map[string]setup{
		"shared":                  {},
		"shared with stand-ins":   {standIns: true},
		"isolated":                {isolated: true},
		"isolated with stand-ins": {isolated: true, standIns: true},
	} {
		t.Run(name, func(t *testing.T) { test(t, startSession(t, s, Options{})) })
	}
}

type testSession struct {
	*Gateway
	t       *testing.T
	control *net.UnixConn
}

func startSession(t *testing.T, s setup, options Options) *testSession {
	t.Helper()
	agentEnd, helperEnd, err := NewLink()
	check(err)
	ourControl, helperControl, err := NewLink()
	check(err)
	control := must(newLink(ourControl)).conn
	cmd := exec.Cmd{Path: "/proc/self/exe", Args: []string{"helper"}, Env: []string{noExitDelay}, Stderr: os.Stderr, ExtraFiles: []*os.File{helperEnd, helperControl}}
	if s.isolated {
		cmd.Args = []string{"isolated helper"}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
	}
	err = cmd.Start()
	helperEnd.Close()
	helperControl.Close()
	options.Link, options.Isolated = agentEnd, s.isolated
	g, openErr := Open(options)
	t.Cleanup(func() {
		control.Close()
		_ = cmd.Wait()
		if g != nil {
			g.Close()
		}
	})
	switch err := errors.Join(err, openErr); {
	case err != nil && s.isolated:
		t.Skipf("this system allows no network namespace: %v", err)
	case err != nil:
		t.Fatal(err)
	case !g.supervised && !s.unsupervised:
		t.Skip("this system allows no supervision")
	}
	g.supervised = !s.unsupervised
	if s.standIns {
		g.borrow = func(int, int, int) (int, error) { return noFD, unix.EPERM }
	}
	playInternet(g)
	return &testSession{g, t, control}
}

// A testCommand is a confined process that takes the steps of runCommand.
type testCommand struct {
	*Command
	t       *testing.T
	stream  net.Conn
	answers *bufio.Reader
}

func (s *testSession) start(options CommandOptions) *testCommand {
	c := s.NewCommand(options)
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	defer unix.Close(pair[1])
	stream := must(newLink(os.NewFile(uintptr(pair[0]), "stream"))).conn
	_, _, err := s.control.WriteMsgUnix(must(json.Marshal(launch{c.Ticket(), c.Env([]string{noExitDelay})})), unix.UnixRights(pair[1]), nil)
	check(err)
	s.t.Cleanup(func() {
		stream.Close()
		c.Close()
	})
	return &testCommand{c, s.t, stream, bufio.NewReader(stream)}
}

// do has the command take a step, and returns its result or its error's text.
func (c *testCommand) do(step ...string) string {
	c.t.Helper()
	check(json.NewEncoder(c.stream).Encode(step))
	answer, err := c.answers.ReadString('\n')
	if err != nil {
		c.t.Fatalf("%q: the command ended: %v", step, err)
	}
	return strings.TrimSpace(answer)
}

// gets checks that a step's result holds want.
func (c *testCommand) gets(want string, step ...string) {
	c.t.Helper()
	if got := c.do(step...); !strings.Contains(got, want) {
		c.t.Errorf("%q gave %q, want %q", step, got, want)
	}
}

func wantRefused(t *testing.T, c *Command, targets ...string) {
	t.Helper()
	if got := c.Refused(); !slices.EqualFunc(got, targets, strings.Contains) {
		t.Errorf("refused %q, want %q", got, targets)
	}
}

// An allowList allows its addresses, and records what it was asked.
type allowList struct {
	allowed []string
	mu      sync.Mutex
	asked   []string
}

func allowing(addresses ...string) *allowList { return &allowList{allowed: addresses} }

func (l *allowList) options() CommandOptions {
	return CommandOptions{Allow: func(_ context.Context, address string) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.asked = append(l.asked, address)
		if !slices.Contains(l.allowed, address) {
			return errors.New("the user said no")
		}
		return nil
	}}
}

func (l *allowList) wantAsked(t *testing.T, want ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.asked, want) {
		t.Errorf("asked about %q, want %q", l.asked, want)
	}
}

// greet answers each connection with text.
func greet(listener net.Listener, text string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(conn, text)
		conn.Close()
	}
}

func readGreeting(network, address string) (string, error) {
	conn, err := net.Dial(network, address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	text, err := io.ReadAll(conn)
	return string(text), err
}

// listenOutside listens as one of the user's programs does.
func listenOutside(t *testing.T, network, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// wantNoConnection checks that nothing has connected to a listener that does not accept.
func wantNoConnection(t *testing.T, listener net.Listener) {
	t.Helper()
	check(must(listener.(syscall.Conn).SyscallConn()).Control(func(fd uintptr) {
		if conn, _, err := unix.Accept(int(fd)); err == nil {
			unix.Close(conn)
			t.Errorf("something connected to %s", listener.Addr())
		}
	}))
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }
