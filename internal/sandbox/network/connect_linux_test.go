package network

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// socketFolder returns a folder whose path leaves room for a socket's name.
func socketFolder(t *testing.T) string {
	folder := must(os.MkdirTemp("", "sockets"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

func hasIPv6() bool {
	listener, err := net.Listen("tcp6", "[::1]:0")
	if err == nil {
		listener.Close()
	}
	return err == nil
}

func TestCommandsReachTheSessionsOwnServersUnasked(t *testing.T) {
	eachSetup(t, func(t *testing.T, s *testSession) {
		list := allowing()
		job, later := s.start(CommandOptions{}), s.start(list.options())

		address := job.do("listen", "tcp", "127.0.0.1:0")
		job.gets("inside", "dial", "tcp", address)
		later.gets("inside", "dial", "tcp", address)
		everywhere := portOf(job.do("listen", "tcp", ":0"))
		later.gets("inside", "dial", "tcp", "127.0.0.1:"+everywhere)
		later.gets("inside", "dial", "tcp", "0.0.0.0:"+everywhere)
		if hasIPv6() {
			later.gets("inside", "dial", "tcp", job.do("listen", "tcp", "[::1]:0"))
		}
		later.gets("200 inside", "get by proxy", "http://"+job.do("serve"))

		folder := socketFolder(t)
		later.gets("inside", "dial", "unix", job.do("listen", "unix", filepath.Join(folder, "own")))
		later.gets("ok", "cd", folder)
		later.gets("inside", "dial", "unix", "own")
		later.gets("inside", "dial", "unix", job.do("listen", "unix", "@"+rand.Text()))
		later.gets("no such file", "dial", "unix", "missing")

		list.wantAsked(t)
		wantRefused(t, later.Command)
	})
}

func TestAPortThatNobodyListensOnIsNotAskedAbout(t *testing.T) {
	eachSetup(t, func(t *testing.T, s *testSession) {
		// A socket that is bound but not listening keeps other tests off the port.
		fd := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
		defer unix.Close(fd)
		check(unix.Bind(fd, &unix.SockaddrInet4{Addr: loopback4.As4()}))
		address := must(localAddress(fd)).String()

		list := allowing()
		c := s.start(list.options())
		c.gets("connection refused", "dial", "tcp", address)
		c.gets("502", "get by proxy", "http://"+address)
		list.wantAsked(t)
		wantRefused(t, c.Command)
	})
}

func TestTheUsersPortsAreReachedOnlyIfAllowed(t *testing.T) {
	eachSetup(t, func(t *testing.T, s *testSession) {
		open, closed := listenOutside(t, "tcp", "127.0.0.1:0"), listenOutside(t, "tcp", "127.0.0.1:0")
		go greet(open, "outside")
		openName, closedName := "localhost:"+portOf(open.Addr().String()), "localhost:"+portOf(closed.Addr().String())
		list := allowing(openName)
		c := s.start(list.options())

		c.gets("outside", "dial", "tcp", open.Addr().String())
		c.gets("permission denied", "dial", "tcp", closed.Addr().String())
		c.gets("permission denied", "dial", "tcp", "0.0.0.0:"+portOf(closedName))
		c.gets("403", "get by proxy", "http://"+closedName)
		list.wantAsked(t, openName, closedName, closedName, closedName)
		wantRefused(t, c.Command, closedName+": the user said no.")
		if hasIPv6() {
			c.gets("outside, blocks: false", "dial twice", open.Addr().String())
		}

		s.start(CommandOptions{}).gets("permission denied", "dial", "tcp", open.Addr().String())
		wantNoConnection(t, closed)
	})
}

func TestAnotherSessionsServerIsTheUsers(t *testing.T) {
	address := startSession(t, setup{}, Options{}).start(CommandOptions{}).do("listen", "tcp", "127.0.0.1:0")
	startSession(t, setup{}, Options{}).start(CommandOptions{}).gets("permission denied", "dial", "tcp", address)
}

func TestAForbiddenPortCannotBeAllowed(t *testing.T) {
	for _, isolated := range []bool{false, true} {
		t.Run(fmt.Sprint("isolated=", isolated), func(t *testing.T) {
			companion := listenOutside(t, "tcp", "127.0.0.1:0")
			port := portOf(companion.Addr().String())
			s := startSession(t, setup{isolated: isolated}, Options{Forbidden: func(p int) bool { return strconv.Itoa(p) == port }})
			c := s.start(CommandOptions{Allow: func(context.Context, string) error { return nil }})

			c.gets("permission denied", "dial", "tcp", companion.Addr().String())
			c.gets("403", "get by proxy", "http://localhost:"+port)
			c.gets("403", "get", "http://rebound.test:"+port)
			wantRefused(t, c.Command, "the agent's own port")
			wantNoConnection(t, companion)
		})
	}
}

func TestOtherHostsAreReachedOnlyThroughTheProxy(t *testing.T) {
	eachSetup(t, func(t *testing.T, s *testSession) {
		direct := listenOutside(t, "tcp", remoteIP+":0")
		registry := "registry.test:" + serveAt(t, remoteIP, says("package"))
		list := allowing(registry, direct.Addr().String())
		allowed, other := s.start(list.options()), s.start(allowing().options())

		allowed.gets("200 package", "get", "http://"+registry)
		other.gets("403", "get", "http://"+registry)
		allowed.gets("network is unreachable", "dial", "tcp", direct.Addr().String())

		list.wantAsked(t, registry)
		wantRefused(t, allowed.Command, "only through the proxy")
		wantRefused(t, other.Command, registry)
		wantNoConnection(t, direct)
	})
}

func TestTheUsersUnixSocketsAreRefused(t *testing.T) {
	eachSetup(t, func(t *testing.T, s *testSession) {
		folder := socketFolder(t)
		path := filepath.Join(folder, "users")
		byPath, abstract := listenOutside(t, "unix", path), listenOutside(t, "unix", "@"+rand.Text())
		c := s.start(CommandOptions{Allow: func(context.Context, string) error { return nil }})

		c.gets("connection refused", "dial", "unix", path)
		wantRefused(t, c.Command, path)
		c.gets("connection refused", "dial", "unix", abstract.Addr().String())

		// A socket is known by its file, and not by the path at which the session once listened.
		own := c.do("listen", "unix", filepath.Join(folder, "own"))
		check(os.Rename(own, own+".moved"))
		check(os.Link(path, own))
		c.gets("connection refused", "dial", "unix", own)
		c.gets("inside", "dial", "unix", own+".moved")

		wantNoConnection(t, byPath)
		wantNoConnection(t, abstract)
	})
}

func TestADatagramPairSendsOnlyToItself(t *testing.T) {
	path := filepath.Join(socketFolder(t), "log")
	log := must(net.ListenPacket("unixgram", path))
	defer log.Close()
	startSession(t, setup{}, Options{}).start(CommandOptions{}).gets("[first]", "pair", path)
}

func TestNothingSendsWithoutConnecting(t *testing.T) {
	eachSetup(t, func(t *testing.T, s *testSession) {
		c := s.start(CommandOptions{})
		for _, socket := range []struct {
			domain, kind, protocol int
			want                   error
		}{
			{unix.AF_UNIX, unix.SOCK_DGRAM | unix.SOCK_CLOEXEC, 0, unix.EACCES},
			{unix.AF_UNIX, unix.SOCK_RAW, 0, unix.EACCES},
			{unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_ICMP, unix.EACCES},
			{unix.AF_PACKET, unix.SOCK_RAW, 0, unix.EACCES},
			{unix.AF_VSOCK, unix.SOCK_STREAM, 0, unix.EACCES},
			{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP, unix.EPROTONOSUPPORT},
			{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_SCTP, unix.EPROTONOSUPPORT},
			{unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_USERSOCK, unix.EPROTONOSUPPORT},
		} {
			c.gets(socket.want.Error(), "socket", strconv.Itoa(socket.domain), strconv.Itoa(socket.kind), strconv.Itoa(socket.protocol))
		}
		c.gets("ok", "socket", strconv.Itoa(unix.AF_NETLINK), strconv.Itoa(unix.SOCK_RAW), strconv.Itoa(unix.NETLINK_ROUTE))
		c.gets(unix.ENOSYS.Error(), "call", strconv.Itoa(unix.SYS_IO_URING_SETUP))

		users := listenOutside(t, "tcp", "127.0.0.1:0")
		c.do("fast open", users.Addr().String())
		wantNoConnection(t, users)
		if s.options.Isolated {
			c.gets("datagram", "udp")
			return
		}
		c.gets("permission denied", "udp")
		c.gets(unix.EPERM.Error(), "ip options")
	})
}

func TestAProcessThatOutlivesItsCommandConnectsToNothing(t *testing.T) {
	s := startSession(t, setup{}, Options{})
	c := s.start(CommandOptions{})
	address := c.do("listen", "tcp", "127.0.0.1:0")
	c.gets("inside", "dial", "tcp", address)
	s.Close()
	c.gets(unix.ENOSYS.Error(), "dial", "tcp", address)
	c.gets("false", "supervise")
}

func TestClosingACommandEndsItsQuestion(t *testing.T) {
	s := startSession(t, setup{}, Options{})
	users := listenOutside(t, "tcp", "127.0.0.1:0")
	asked := make(chan struct{})
	c := s.start(CommandOptions{Allow: func(ctx context.Context, _ string) error {
		close(asked)
		<-ctx.Done()
		return ctx.Err()
	}})
	go func() {
		<-asked
		c.Close()
	}()
	c.gets("permission denied", "dial", "tcp", users.Addr().String())
	wantRefused(t, c.Command)
}

func TestFurtherCallsGoToOnCall(t *testing.T) {
	c := startSession(t, setup{}, Options{}).start(CommandOptions{
		Calls: []uint32{unix.SYS_FCHMOD},
		OnCall: func(call Call) syscall.Errno {
			_, err := os.Stat(fmt.Sprintf("/proc/%d", call.Thread))
			if err != nil || call.Number != unix.SYS_FCHMOD || call.Args[0] != 7 || !call.Valid() {
				return unix.EINVAL
			}
			return unix.EROFS
		},
	})
	c.gets(unix.EROFS.Error(), "call", strconv.Itoa(unix.SYS_FCHMOD))
}

func TestACommandReachesTheAgent(t *testing.T) {
	for name, how := range map[string]setup{"shared": {}, "isolated": {isolated: true}, "unsupervised": {isolated: true, unsupervised: true}} {
		t.Run(name, func(t *testing.T) {
			startSession(t, how, Options{Handler: says("delivered")}).start(CommandOptions{}).gets("200 delivered", "get from agent")
		})
	}
	t.Setenv(agentVariable, "")
	if _, err := AgentClient(); !errors.Is(err, ErrOutside) {
		t.Errorf("outside the sandbox, AgentClient gave %v", err)
	}
}

func TestWithoutSupervisionLessIsAllowed(t *testing.T) {
	path := filepath.Join(socketFolder(t), "users")
	socket := listenOutside(t, "unix", path)
	port := serveAt(t, "127.0.0.1", says("outside"))

	t.Run("isolated", func(t *testing.T) {
		s := startSession(t, setup{isolated: true, unsupervised: true}, Options{})
		c := s.start(allowing("localhost:" + port).options())
		c.gets("inside", "dial", "tcp", c.do("listen", "tcp", "127.0.0.1:0"))
		c.gets("200 outside", "get by proxy", "http://localhost:"+port)
		c.gets("permission denied", "dial", "unix", path)
		if len(s.Gaps()) != 1 {
			t.Errorf("the gaps are %q", s.Gaps())
		}
	})
	t.Run("shared", func(t *testing.T) {
		s := startSession(t, setup{unsupervised: true}, Options{})
		c := s.start(allowing("localhost:" + port).options())
		c.gets("permission denied", "get", "http://127.0.0.1:"+port)
		c.gets("permission denied", "dial", "unix", path)
		if len(s.Gaps()) != 2 {
			t.Errorf("the gaps are %q", s.Gaps())
		}
	})
	wantNoConnection(t, socket)
}

func TestOpenFailsIfTheHelperHasEnded(t *testing.T) {
	agentEnd, helperEnd, err := NewLink()
	check(err)
	helperEnd.Close()
	if _, err := Open(Options{Link: agentEnd}); err == nil {
		t.Error("Open succeeded")
	}
}
