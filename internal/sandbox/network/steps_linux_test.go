package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// runCommand takes the steps on its input, and prints a line for each.
func runCommand() {
	listeners := map[string]net.Listener{}
	input := json.NewDecoder(os.Stdin)
	for {
		var step []string
		if input.Decode(&step) != nil {
			return
		}
		result, err := takeStep(listeners, step[0], step[1:])
		if err != nil {
			result = "error: " + err.Error()
		}
		fmt.Println(strings.ReplaceAll(result, "\n", " "))
	}
}

func takeStep(listeners map[string]net.Listener, name string, args []string) (string, error) {
	switch name {
	case "listen":
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return "", err
		}
		listeners[listener.Addr().String()] = listener
		go greet(listener, "inside")
		return listener.Addr().String(), nil
	case "serve":
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		go http.Serve(listener, says("inside")) //nolint:errcheck // It serves until the process ends.
		return listener.Addr().String(), nil
	case "close":
		return "ok", listeners[args[0]].Close()
	case "dial":
		return readGreeting(args[0], args[1])
	case "dial twice":
		return connectTwice(netip.MustParseAddrPort(args[0]))
	case "get":
		return get(http.DefaultClient, args[0])
	case "get by proxy":
		return get(clientOf(must(url.Parse(os.Getenv("HTTP_PROXY")))), args[0])
	case "get from agent":
		return get(must(AgentClient()), "http://"+AgentHost+"/")
	case "socket":
		_, err := unix.Socket(must(strconv.Atoi(args[0])), must(strconv.Atoi(args[1])), must(strconv.Atoi(args[2])))
		return "ok", err
	case "udp":
		return sendToSelf()
	case "pair":
		return sendOverPair(args[0])
	case "fast open":
		fd := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0))
		return "ok", unix.Sendto(fd, []byte("marker"), unix.MSG_FASTOPEN, sockaddrOf(unix.AF_INET, netip.MustParseAddrPort(args[0])))
	case "ip options":
		return "ok", unix.SetsockoptString(must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)), unix.IPPROTO_IP, unix.IP_OPTIONS, "\x01\x01\x01\x01")
	case "call":
		_, _, errno := unix.Syscall(uintptr(must(strconv.Atoi(args[0]))), 7, 0, 0)
		return "", errno
	case "supervise":
		return strconv.FormatBool(canNotify()), nil
	case "cd":
		return "ok", os.Chdir(args[0])
	}
	panic("unknown step " + name)
}

// connectTwice calls connect again to learn how the first call ended, as Ruby does, and then reads.
func connectTwice(address netip.AddrPort) (string, error) {
	fd := must(unix.Socket(unix.AF_INET6, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0))
	err := unix.Connect(fd, sockaddrOf(unix.AF_INET6, address))
	for errors.Is(err, unix.EINPROGRESS) || errors.Is(err, unix.EALREADY) {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, -1)
		err = unix.Connect(fd, sockaddrOf(unix.AF_INET6, address))
	}
	if err != nil && !errors.Is(err, unix.EISCONN) {
		return "", err
	}
	blocks := must(unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0))&unix.O_NONBLOCK == 0
	text, err := io.ReadAll(os.NewFile(uintptr(fd), "socket"))
	return fmt.Sprintf("%s, blocks: %t", text, blocks), err
}

func sendToSelf() (string, error) {
	server, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	fmt.Fprint(must(net.Dial("udp4", server.LocalAddr().String())), "datagram")
	buffer := make([]byte, 16)
	n, _, err := server.ReadFrom(buffer)
	return string(buffer[:n]), err
}

// sendOverPair sends two messages over a pair of datagram sockets, the first addressed to path, and returns the
// first that the other end receives.
func sendOverPair(path string) (string, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	check(unix.Sendto(pair[0], []byte("first"), 0, &unix.SockaddrUnix{Name: path}))
	must(unix.Write(pair[0], []byte("second")))
	buffer := make([]byte, 16)
	n, err := unix.Read(pair[1], buffer)
	return "[" + string(buffer[:n]) + "]", err
}
