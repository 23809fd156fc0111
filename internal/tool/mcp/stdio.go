package mcp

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

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/tool"
)

// process is a server that is a command. It stands in for the SDK's transport,
// which fails at a stray line on stdout, cannot give up a write to a server
// that does not read, and ends one process only.
type process struct {
	stdin, stdout *os.File
	lines         *bufio.Scanner
	outbox        chan []byte
	stderr, junk  tail
	terminate     context.CancelFunc
	wg            sync.WaitGroup
	closing       sync.Once

	exited chan struct{}
	// state is set before exited is closed.
	state *os.ProcessState
}

func startProcess(c config.MCPServer, o Options) (*process, error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer childOut.Close()

	ctx, terminate := context.WithCancel(context.Background())
	p := &process{
		stdin: stdin, stdout: stdout, lines: bufio.NewScanner(stdout),
		outbox: make(chan []byte), terminate: terminate, exited: make(chan struct{}),
	}
	p.lines.Buffer(nil, maxMessageBytes)
	cmd := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	cmd.Dir = o.Workspace
	cmd.Env = slices.Concat(o.Environ, []string{"PWD=" + o.Workspace}, c.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, &p.stderr
	cmd.WaitDelay = grace
	kill, err := tool.StartGroup(cmd)
	if err != nil {
		terminate()
		stdin.Close()
		stdout.Close()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("%q is not on the PATH; install it, or correct the command", c.Command[0])
		}
		return nil, fmt.Errorf("cannot start %q: %w", c.Command[0], cmp.Or(errors.Unwrap(err), err))
	}
	p.wg.Go(func() {
		_ = cmd.Wait() // The state tells how it ended.
		kill()
		// A daemon that it left behind may hold the pipe open.
		_ = stdout.SetReadDeadline(time.Now().Add(grace))
		p.state = cmd.ProcessState
		close(p.exited)
	})
	p.wg.Go(p.feed)
	return p, nil
}

func (p *process) feed() {
	for {
		select {
		case line := <-p.outbox:
			_, _ = p.stdin.Write(line) // Read learns that the server has gone.
		case <-p.exited:
			return
		}
	}
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p *process) SessionID() string { return "" }

// Read skips what is not a message, since many servers print a banner or a log.
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		line := bytes.TrimPrefix(p.lines.Bytes(), []byte("\uFEFF"))
		// A message's fields can point into the bytes that it is decoded from.
		if message, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
			return message, nil
		}
		fmt.Fprintf(&p.junk, "%s\n", line)
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it sent a message of over %s", media.Size(maxMessageBytes))
	}
	return nil, io.EOF
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case p.outbox <- append(line, '\n'):
		return nil
	case <-p.exited:
		return io.EOF
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *process) Close() error {
	p.hangUp()
	return nil
}

// hangUp closes the server's input, then asks it to end, then kills it.
func (p *process) hangUp() {
	p.closing.Do(func() {
		p.stdin.Close()
		select {
		case <-p.exited:
		case <-time.After(grace):
		}
		p.terminate()
		p.wg.Wait()
		p.stdout.Close()
	})
}

func (p *process) explain(err error) error {
	select {
	case <-p.exited:
		gone := errors.Is(err, io.EOF) || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, errClosed)
		if gone && p.state != nil {
			err = fmt.Errorf("it ended with %v", p.state)
		}
	default:
		return err
	}
	if text := p.stderr.gist(); text != "" {
		return fmt.Errorf("%w; stderr: %s", err, text)
	}
	if text := p.junk.gist(); text != "" {
		return fmt.Errorf("%w; it printed what is not MCP: %s", err, text)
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
		// What is left of a line could be a part of a secret, which would not be recognised.
		if i := bytes.IndexAny(t.data, " \n"); i >= 0 {
			t.data = t.data[i+1:]
		}
	}
	return len(p), nil
}

// gist returns the last lines, less the indented ones of a stack trace.
func (t *tail) gist() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(strings.TrimSpace(string(t.data)), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.ContainsAny(line[:1], " \t}") })
	return strings.Join(lines[max(0, len(lines)-3):], " | ")
}
