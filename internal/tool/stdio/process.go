// Package stdio runs a program that exchanges lines with this one over stdin and stdout, as MCP servers and connector
// programs do. However the program behaves, it can be stopped promptly, and its output takes bounded memory.
package stdio

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"agent/internal/media"
	"agent/internal/tool"
)

// Grace is how long a program has to exit at each step of HangUp, before the next step is taken.
const Grace = 300 * time.Millisecond

// Process is a running program. One goroutine reads, and any may write.
type Process struct {
	stdin, stdout   *os.File
	lines           *bufio.Scanner
	maxLine         int
	outbox          chan []byte
	stderr, skipped tail
	terminate       context.CancelFunc
	wg              sync.WaitGroup
	closing         sync.Once

	// childIn is the program's end of stdin. It is kept open here, so that what the
	// program leaves in the pipe can be read back.
	childIn *os.File
	// unread is the input that the program never read. It is complete after HangUp.
	unread []byte

	exited chan struct{}
	// state is set before exited is closed.
	state *os.ProcessState
}

// Start runs command in dir, with env. It may print lines of up to maxLine bytes. HangUp must be called.
func Start(command []string, dir string, env []string, maxLine int) (*Process, error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, childIn.Close(), stdin.Close())
	}
	defer childOut.Close()

	ctx, terminate := context.WithCancel(context.Background())
	p := &Process{
		stdin: stdin, stdout: stdout, childIn: childIn, lines: bufio.NewScanner(stdout), maxLine: maxLine,
		outbox: make(chan []byte), terminate: terminate, exited: make(chan struct{}),
	}
	p.lines.Buffer(nil, maxLine)
	p.lines.Split(longLines())
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(slices.Clip(env), "PWD="+dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, &p.stderr
	cmd.WaitDelay = Grace
	kill, err := tool.StartGroup(cmd)
	if err != nil {
		terminate()
		childIn.Close()
		stdin.Close()
		stdout.Close()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("%q is not on the PATH; install it, or correct the command", command[0])
		}
		return nil, fmt.Errorf("cannot start %q: %w", command[0], cmp.Or(errors.Unwrap(err), err))
	}
	p.wg.Go(func() {
		_ = cmd.Wait() // ProcessState tells how the program ended.
		kill()
		// A daemon that the program left behind may hold the pipe open.
		_ = stdout.SetReadDeadline(time.Now().Add(Grace))
		p.state = cmd.ProcessState
		close(p.exited)
	})
	p.wg.Go(p.writeLoop)
	return p, nil
}

// longLines is bufio.ScanLines, but does not search a line from its start after every read.
func longLines() bufio.SplitFunc {
	var searched int
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func (p *Process) writeLoop() {
	for {
		select {
		case line := <-p.outbox:
			n, _ := p.stdin.Write(line) // A failure shows as io.EOF in ReadLine.
			p.unread = append(p.unread, line[n:]...)
		case <-p.exited:
			return
		}
	}
}

// ReadLine returns the next line, which the caller may keep, or io.EOF.
func (p *Process) ReadLine() ([]byte, error) {
	if p.lines.Scan() {
		return bytes.Clone(bytes.TrimPrefix(p.lines.Bytes(), []byte("\uFEFF"))), nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it sent a message of over %s", media.Size(int64(p.maxLine)))
	}
	return nil, io.EOF
}

// Skip records a line that was not a valid message, so that Explain can quote it.
func (p *Process) Skip(line []byte) { fmt.Fprintf(&p.skipped, "%s\n", line) }

// WriteLine queues a line for the program's stdin. After an error, none of the line has been written.
func (p *Process) WriteLine(ctx context.Context, line []byte) error {
	select {
	case p.outbox <- append(line, '\n'):
		return nil
	case <-p.exited:
		return io.EOF
	case <-ctx.Done():
		return ctx.Err()
	}
}

// HangUp closes the program's input, then asks it to exit, then kills it. It may be called more than once.
func (p *Process) HangUp() {
	p.closing.Do(func() {
		p.stdin.Close()
		select {
		case <-p.exited:
		case <-time.After(Grace):
		}
		p.terminate()
		p.wg.Wait()
		p.stdout.Close()
		inPipe, _ := io.ReadAll(p.childIn) // After an error, the rest counts as read.
		p.childIn.Close()
		p.unread = append(inPipe, p.unread...)
	})
}

// LeftUnread hangs up, and reports whether the program ended without reading any of
// a line that WriteLine was given.
func (p *Process) LeftUnread(line []byte) bool {
	p.HangUp()
	return bytes.Contains(p.unread, line)
}

// Explain adds the last output of a program that has exited to err. If err is one of gone, the errors that say
// only that the connection closed, the program's exit status replaces it.
func (p *Process) Explain(err error, protocol string, gone ...error) error {
	select {
	case <-p.exited:
		if slices.ContainsFunc(gone, func(target error) bool { return errors.Is(err, target) }) && p.state != nil {
			err = fmt.Errorf("it ended with %v", p.state)
		}
	default:
		return err
	}
	if text := p.stderr.lastLines(); text != "" {
		return fmt.Errorf("%w; stderr: %s", err, text)
	}
	if text := p.skipped.lastLines(); text != "" {
		return fmt.Errorf("%w; it printed what is not %s: %s", err, protocol, text)
	}
	return err
}

// tail keeps the end of any amount of output.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(0, len(p)-2*keep):]...)
	if len(t.data) >= 2*keep {
		t.data = append(t.data[:0], t.data[len(t.data)-keep:]...)
		// Drop the cut word: it could be the end of a secret, which would no longer be redacted.
		if i := bytes.IndexAny(t.data, " \n"); i >= 0 {
			t.data = t.data[i+1:]
		}
	}
	return len(p), nil
}

// lastLines returns the last three lines as one, leaving out the indented lines of a stack trace.
func (t *tail) lastLines() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(strings.TrimSpace(string(t.data)), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.ContainsAny(line[:1], " \t}") })
	return strings.Join(lines[max(0, len(lines)-3):], " | ")
}
