//go:build unix

package e2e

import (
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// tunnel stands between a browser and the companion, as `ssh -L` does, and can fail as that does.
type tunnel struct {
	// Link is the companion's, through the tunnel.
	Link string
	// stalled is locked while nothing is passed on to the browser.
	stalled sync.RWMutex

	mu   sync.Mutex
	ends []net.Conn
	down bool
}

func newTunnel(t testing.TB, link string) *tunnel {
	t.Helper()
	target, err := url.Parse(link)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	tun := &tunnel{Link: strings.Replace(link, target.Host, listener.Addr().String(), 1)}
	var pumps sync.WaitGroup
	pumps.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			pumps.Go(func() { tun.carry(near, target.Host) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		tun.SetDown(true)
		pumps.Wait()
	})
	return tun
}

func (tun *tunnel) carry(near net.Conn, address string) {
	defer near.Close()
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer far.Close()
	tun.mu.Lock()
	tun.ends = append(tun.ends, near, far)
	down := tun.down
	tun.mu.Unlock()
	if down {
		return
	}
	var upstream sync.WaitGroup
	upstream.Go(func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	})
	_, _ = io.Copy(gated{near, &tun.stalled}, far)
	_ = near.Close()
	upstream.Wait()
}

type gated struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(p []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.to.Write(p)
}

// SetDown drops every connection, and refuses new ones while down is true.
func (tun *tunnel) SetDown(down bool) {
	tun.mu.Lock()
	defer tun.mu.Unlock()
	tun.down = down
	for _, end := range tun.ends {
		_ = end.Close()
	}
}

// Stall stops reading from the companion.
func (tun *tunnel) Stall() (resume func()) {
	tun.stalled.Lock()
	return sync.OnceFunc(tun.stalled.Unlock)
}
