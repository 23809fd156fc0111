//go:build unix

package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent/internal/session"
)

func (c client) pids() (server, child int) {
	c.reaches(session.ServerReady)
	text, _ := os.ReadFile(filepath.Join(c.env.Workspace, "pids"))
	if _, err := fmt.Sscan(string(text), &server, &child); err != nil {
		c.t.Fatal(err)
	}
	return server, child
}

func ends(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(patience / 4); syscall.Kill(pid, 0) == nil; time.Sleep(5 * time.Millisecond) {
		// An orphan stays a zombie where nothing reaps it.
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); strings.Contains(string(stat), ") Z ") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("process %d still runs", pid)
		}
	}
}

func TestCloseEndsAStubbornServerAndItsChild(t *testing.T) {
	c := start(t, command(t, "parent"))
	server, child := c.pids()
	action, ended := c.prepare("block", ""), make(chan error)
	go func() {
		_, err := action.Run(t.Context())
		ended <- err
	}()
	c.call("blocked", "")
	c.Close()
	contains(t, <-ended, "failed")
	ends(t, server)
	ends(t, child)
}

func TestADeathIsSeenThoughAChildHoldsThePipe(t *testing.T) {
	c := start(t, command(t, "parent"))
	_, child := c.pids()
	_, err := c.prepare("die", "").Run(t.Context())
	contains(t, err, "exit status 7")
	ends(t, child)
}

func TestAServerThatStopsReadingTimesOut(t *testing.T) {
	config := command(t, "parent")
	config.Timeout = 100 * time.Millisecond
	c := start(t, config)
	server, _ := c.pids()
	if err := syscall.Kill(server, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		_, err := c.prepare("echo", `{"a":"`+strings.Repeat("x", 1<<20)+`"}`).Run(t.Context())
		contains(t, err, "did not answer")
	}
}
