package network

import (
	"net/netip"
	"strconv"
	"strings"
	"testing"
)

// startJob starts a command, and returns a function that waits until it has count servers.
func (s *testSession) startJob() (*testCommand, func(count int) []Server) {
	changes := make(chan []Server, 16)
	job := s.start(CommandOptions{OnServers: func(servers []Server) { changes <- servers }})
	return job, func(count int) []Server {
		for {
			if servers := <-changes; len(servers) == count {
				return servers
			}
		}
	}
}

func hostOf(server Server) string { return strings.TrimPrefix(server.URL, "http://") }

func wantGreeting(t *testing.T, address, want string) {
	t.Helper()
	if got, err := readGreeting("tcp", address); got != want {
		t.Errorf("%s gave %q, %v, want %q", address, got, err, want)
	}
}

func TestAJobsServerGetsALink(t *testing.T) {
	for name, how := range map[string]setup{"shared": {}, "isolated": {isolated: true}, "unsupervised": {isolated: true, unsupervised: true}} {
		t.Run(name, func(t *testing.T) {
			s := startSession(t, how, Options{})
			job, await := s.startJob()
			binds := []string{"127.0.0.1:0", ":0"}
			if hasIPv6() {
				binds = append(binds, "[::1]:0")
			}
			for _, bind := range binds {
				address := job.do("listen", "tcp", bind)
				server := await(1)[0]
				if strconv.Itoa(server.Port) != portOf(address) {
					t.Errorf("the server at %s is reported as %v", address, server)
				}
				wantGreeting(t, hostOf(server), "inside")
				if !how.unsupervised {
					job.gets("inside", "dial", "tcp", hostOf(server))
				}
				if others := s.start(CommandOptions{}).Servers(); len(others) > 0 {
					t.Errorf("another command has the servers %v", others)
				}
				job.gets("ok", "close", address)
				await(0)
			}
		})
	}
}

func TestAServerWhosePortIsTakenIsForwardedFromAnother(t *testing.T) {
	s := startSession(t, setup{isolated: true}, Options{})
	users := listenOutside(t, "tcp", "127.0.0.1:0")
	job, await := s.startJob()
	job.gets(users.Addr().String(), "listen", "tcp", users.Addr().String())
	forward := hostOf(await(1)[0])

	wantGreeting(t, forward, "inside")
	later := s.start(CommandOptions{})
	later.gets("inside", "dial", "tcp", users.Addr().String())
	later.gets("inside", "dial", "tcp", forward)
	wantNoConnection(t, users)

	job.Close()
	if _, open := s.forwardedFrom(netip.MustParseAddrPort(forward)); open {
		t.Error("the port is still forwarded")
	}
}

func TestWhichListenersAConnectionCanReach(t *testing.T) {
	for _, c := range []struct {
		bound  string
		v6Only bool
		to     string
		want   bool
	}{
		{"127.0.0.1:80", false, "127.0.0.1:80", true},
		{"127.0.0.1:80", false, "127.0.0.1:81", false},
		{"127.0.0.1:80", false, "127.0.0.2:80", false},
		{"0.0.0.0:80", false, "127.0.0.2:80", true},
		{"0.0.0.0:80", false, "[::1]:80", false},
		{"[::]:80", false, "127.0.0.1:80", true},
		{"[::]:80", true, "127.0.0.1:80", false},
		{"[::]:80", true, "[::1]:80", true},
	} {
		listeners := []tcpListener{{address: netip.MustParseAddrPort(c.bound), v6Only: c.v6Only}}
		if got := len(accepting(listeners, netip.MustParseAddrPort(c.to))) == 1; got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
