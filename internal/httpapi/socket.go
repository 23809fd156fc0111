package httpapi

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agent/internal/transcript"
)

// longestSocketPath is what every system's socket address has room for.
const longestSocketPath = 103

// ListenSocket opens a Unix socket that only this user can reach: under dataDir or,
// if that path is too long for a socket, in the temporary folder.
func ListenSocket(dataDir string) (net.Listener, error) {
	name := transcript.NewID() + ".sock"
	private := fmt.Sprint("agent-", os.Getuid())
	var dir string
	for _, dir = range []string{filepath.Join(dataDir, "run"), filepath.Join(os.TempDir(), private), filepath.Join("/tmp", private)} {
		if len(filepath.Join(dir, name)) <= longestSocketPath {
			break
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := makePrivate(dir); err != nil {
		return nil, err
	}
	removeDeadSockets(dir)
	return net.Listen("unix", filepath.Join(dir, name))
}

// removeDeadSockets removes the sockets of processes that died. A new socket is spared, since
// a socket exists for a moment before it listens.
func removeDeadSockets(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		stat, err := entry.Info()
		if err == nil && strings.HasSuffix(path, ".sock") && time.Since(stat.ModTime()) > time.Minute &&
			errors.Is(Probe(path), syscall.ECONNREFUSED) {
			_ = os.Remove(path)
		}
	}
}

// Probe returns nil if a process serves the socket.
func Probe(socket string) error {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}
