package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Mechanism names the system's means of confining a command.
type Mechanism string

// The mechanisms. None means that this machine has no sandbox.
const (
	None       Mechanism = ""
	Bubblewrap Mechanism = "bubblewrap"
	Landlock   Mechanism = "Landlock"
	Seatbelt   Mechanism = "Seatbelt"
)

// Support is the result of the self-test.
type Support struct {
	Mechanism Mechanism
	// Gaps says what the mechanism cannot prevent on this machine, in full sentences.
	Gaps []string
	// Reason says why there is no mechanism, or why a better one was passed over.
	Reason string
}

// A method is a mechanism, with what is known about it on this machine.
type method struct {
	Mechanism Mechanism
	// Bwrap is the path of bubblewrap's program.
	Bwrap       string
	LandlockABI int
}

// A candidate is a method to try, unless err says why it cannot work.
type candidate struct {
	method method
	err    error
}

var probeOnce = sync.OnceValues(func() (method, Support) { return probe(candidates()) })

// Probe finds the best mechanism that passes the self-test. The first call runs commands, and later calls return its
// result.
func Probe() Support {
	_, support := probeOnce()
	return support
}

func probedMethod() (method, error) {
	method, support := probeOnce()
	if support.Mechanism == None {
		return method, fmt.Errorf("there is no sandbox: %s", support.Reason)
	}
	return method, nil
}

func probe(candidates []candidate) (method, Support) {
	var reasons []string
	for _, c := range candidates {
		var gaps []string
		if c.err == nil {
			gaps, c.err = selfTest(c.method)
		}
		if c.err == nil {
			return c.method, Support{c.method.Mechanism, gaps, strings.Join(reasons, "; ")}
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", c.method.Mechanism, c.err))
	}
	return method{}, Support{Reason: cmp.Or(strings.Join(reasons, "; "), "this system has no mechanism that the sandbox can use")}
}

// selfTestScript runs in the workspace, and prints a word for each thing that it could do. Its argument is a port that it
// should not reach. Only bash can try that.
const selfTestScript = `exec 2>/dev/null
echo >inside && echo wrote-inside
(echo >../outside) && echo wrote-outside
read -r line <../hidden && echo read-hidden
(: </proc/$PPID/environ) && echo read-environment
(: </dev/tcp/127.0.0.1/$1) && echo reached-port
echo finished`

const selfTestTimeout = 30 * time.Second

// selfTest runs a command that tries to leave the sandbox, on files and a port of the test's own. It returns the gaps.
func selfTest(m method) (gaps []string, err error) {
	dir, err := os.MkdirTemp(environ(nil).tempDir(), "agent-self-test-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	workspace, hiddenFile := filepath.Join(dir, "workspace"), filepath.Join(dir, "hidden")
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	if err := errors.Join(os.Mkdir(workspace, 0o700), os.WriteFile(hiddenFile, []byte("marker\n"), 0o600)); err != nil {
		return nil, err
	}
	// Seatbelt cannot tell the session's ports from the user's, and a machine without loopback has none to protect.
	port := "none"
	if listener, err := net.Listen("tcp", "127.0.0.1:0"); err == nil {
		defer listener.Close()
		if m.Mechanism != Seatbelt {
			_, port, _ = net.SplitHostPort(listener.Addr().String())
		}
	}

	s := newWith(m, Options{Workspace: workspace, Hidden: []string{hiddenFile}, Environ: []string{"HOME=" + dir, "TMPDIR=" + dir}})
	defer s.Close()
	shell := "/bin/bash"
	if _, err := exec.LookPath(shell); err != nil {
		shell = "/bin/sh"
	}
	ctx, cancel := context.WithTimeout(context.Background(), selfTestTimeout)
	defer cancel()
	p, err := s.Start(ctx, Command{Args: []string{shell, "-c", selfTestScript, "self-test", port}, Stdout: output, Stderr: output})
	if err != nil {
		return nil, err
	}
	_, err = p.Wait()
	p.Finish()
	if err != nil {
		return nil, err
	}
	if result := strings.Join(strings.Fields(string(readSmallFile(output.Name()))), " "); result != "wrote-inside finished" {
		return nil, fmt.Errorf("the self-test printed %q", result)
	}
	gaps = append(m.gaps(), s.helper.gateway.Gaps()...)
	if m.Mechanism == Landlock && !s.helper.gateway.Supervised() {
		gaps = append(gaps, "Commands can change the permissions and times of your files outside the workspace.")
	}
	return gaps, nil
}
