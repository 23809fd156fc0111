//go:build linux

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// pty is a program on a 120x40 terminal that draws nothing, so that a time taken
// on it is the program's alone.
type pty struct {
	t       testing.TB
	command *exec.Cmd
	master  *os.File
	printed output
	drained chan struct{}
}

func startOnPTY(t testing.TB, command *exec.Cmd) *pty {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	p := &pty{t: t, command: command, master: master, drained: make(chan struct{})}
	var number int
	p.control(func(fd int) (err error) {
		check(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
		check(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
		number, err = unix.IoctlGetInt(fd, unix.TIOCGPTN)
		return err
	})
	slave, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	defer slave.Close()
	command.Stdin, command.Stdout, command.Stderr = slave, slave, slave
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, command.Start())
	go p.drain()
	t.Cleanup(p.Close)
	return p
}

// control spares the file the blocking mode of Fd, in which Close would not end a read.
func (p *pty) control(use func(fd int) error) {
	raw, err := p.master.SyscallConn()
	check(p.t, err)
	check(p.t, raw.Control(func(fd uintptr) { err = use(int(fd)) }))
	check(p.t, err)
}

// drain keeps the output, and answers the queries that a program would wait on.
func (p *pty) drain() {
	defer close(p.drained)
	answers := [][2]string{
		{"\x1b[6n", "\x1b[1;1R"},
		{"\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"},
		{"\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"},
		{"\x1b[c", "\x1b[?62;22c"},
	}
	for chunk := make([]byte, 1<<16); ; {
		n, err := p.master.Read(chunk)
		if err != nil {
			return
		}
		_, _ = p.printed.Write(chunk[:n])
		for _, answer := range answers {
			if bytes.Contains(chunk[:n], []byte(answer[0])) {
				p.Type(answer[1])
			}
		}
	}
}

func (p *pty) Type(text string) { _, _ = p.master.WriteString(text) }

// Await waits until mark is printed, and calls meanwhile every millisecond.
func (p *pty) Await(mark rune, meanwhile func()) {
	p.t.Helper()
	for seen, deadline := 0, time.Now().Add(2*patience); ; time.Sleep(time.Millisecond) {
		p.printed.mu.Lock()
		all := p.printed.text.Bytes()
		found := bytes.ContainsRune(all[max(0, seen-3):], mark)
		seen = len(all)
		p.printed.mu.Unlock()
		if found {
			return
		}
		if time.Now().After(deadline) {
			all := p.printed.String()
			p.t.Fatalf("%s did not print %q; its output ends:\n%s", p.command.Path, mark, strings.ReplaceAll(all[max(0, len(all)-3000):], "\x1b", "␛"))
		}
		meanwhile()
	}
}

// Echoes types a letter until the program shows it. It begins once the kernel's own
// echo is off, and repeats since a program may drop what is typed as it starts.
func (p *pty) Echoes() *pty {
	p.t.Helper()
	const letter = 'ж'
	var typed time.Time
	p.Await(letter, func() {
		p.control(func(fd int) error {
			modes, err := unix.IoctlGetTermios(fd, unix.TCGETS)
			if err == nil && modes.Lflag&unix.ECHO == 0 && time.Since(typed) > 25*time.Millisecond {
				p.Type(string(letter))
				typed = time.Now()
			}
			return err
		})
	})
	return p
}

func (p *pty) Pid() int { return p.command.Process.Pid }

// Close ends the program and its descendants.
func (p *pty) Close() {
	if p.command.ProcessState != nil {
		return
	}
	for _, pid := range tree(p.Pid()) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = p.command.Wait()
	_ = p.master.Close()
	<-p.drained
}
