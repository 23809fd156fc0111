package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agent/internal/crash"
	"agent/internal/tool/stdio"
	"agent/internal/transcript"
)

// maxInvalidLines is how many invalid lines in a row are skipped before the program is stopped.
const maxInvalidLines = 1000

// connection is the exchange with one process of a program. A restart makes a new one.
type connection struct {
	program *program
	process *stdio.Process
	timeout time.Duration
	// ctx is cancelled by end, with the reason why the process is stopped.
	ctx context.Context
	end context.CancelCauseFunc
	wg  sync.WaitGroup
	// drained is closed once the last line has been read, and no result can come.
	drained chan struct{}
	// calls has a chan input for the ID of each call that awaits its result.
	calls sync.Map

	approves  bool
	sendsText bool
	listening atomic.Bool
	waiting   chan input
	unlock    func()
}

// start runs work on a goroutine that serve waits for.
func (c *connection) start(work func()) {
	c.wg.Go(func() {
		defer crash.Guard()
		work()
	})
}

// read handles the hello and then every further line. It never waits for the host to admit a message,
// because results that follow a backlog of messages would then time out.
func (c *connection) read() error {
	defer close(c.drained)
	silence := time.AfterFunc(c.timeout, func() { c.end(fmt.Errorf("it did not say hello in %v", c.timeout)) })
	defer silence.Stop()
	greeted, reported := false, false
	for invalid := 0; invalid < maxInvalidLines; invalid++ {
		line, err := c.process.ReadLine()
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		in, err := decode(line)
		switch {
		case !greeted && in.Type == "hello":
			silence.Stop()
			if err := c.handleHello(line); err != nil {
				return err
			}
			greeted, invalid = true, -1
		case !greeted || err == nil && in.Type == "hello":
			c.process.Skip(line)
		case err == nil:
			invalid = -1
			c.handle(in)
		default:
			c.process.Skip(line)
			if !reported {
				reported = true
				c.program.reportProblem(fmt.Sprintf("a line is skipped, since %v: %s", err, line))
			}
			if (in.Type == "message" || in.Type == "decision") && in.ID != "" {
				c.ack(in, err, false)
			}
		}
	}
	return fmt.Errorf("it was stopped after %d lines in a row that made no sense", maxInvalidLines)
}

func (c *connection) handleHello(hello []byte) error {
	listing, err := decodeHello(hello, c.program.Name)
	if err != nil {
		return err
	}
	if !c.program.Approvals {
		listing.Capabilities = slices.DeleteFunc(listing.Capabilities, func(name string) bool { return name == canApprove })
	}
	c.approves = slices.Contains(listing.Capabilities, canApprove)
	c.sendsText = slices.Contains(listing.Capabilities, canSendText)
	c.program.change(func(s *state) { *s = state{listing: listing, connection: c} })
	if slices.Contains(listing.Capabilities, canReceive) {
		c.start(c.listen)
	}
	return nil
}

func (c *connection) handle(in input) {
	switch in.Type {
	case "message":
		c.enqueue(in)
	case "decision":
		c.decide(in)
	case "result":
		if result, open := c.calls.LoadAndDelete(in.ID); open {
			result.(chan input) <- in
		}
	}
}

// write sends one line, and stops a program that does not read it in time.
// After an error, the program has not received the line.
func (c *connection) write(ctx context.Context, out output) error {
	line, err := transcript.JSON(out)
	if err != nil {
		return err
	}
	stuck := time.AfterFunc(c.timeout, func() { c.end(fmt.Errorf("it did not read its input for %v", c.timeout)) })
	defer stuck.Stop()
	return c.process.WriteLine(ctx, line)
}

// call writes out once and waits for its result. A program that gives none in time is stopped.
func (c *connection) call(ctx context.Context, out output, timeout time.Duration) (string, error) {
	out.ID = transcript.NewID()
	result := make(chan input, 1)
	c.calls.Store(out.ID, result)
	defer c.calls.Delete(out.ID)
	name, secrets := c.program.Name, c.program.secrets
	if err := c.write(ctx, out); err != nil {
		return "", fmt.Errorf("%s did not take the %s, so nothing was done", name, out.Type)
	}
	overdue := time.AfterFunc(timeout, func() { c.end(fmt.Errorf("it gave no result in %v", timeout)) })
	defer overdue.Stop()

	var in input
	select {
	case in = <-result:
	case <-ctx.Done():
	case <-c.drained:
	}
	if len(result) > 0 { // The result arrived just as the wait ended.
		in = <-result
	}
	switch {
	case in.Error != "":
		return "", fmt.Errorf("%s says that the %s failed: %s", name, out.Type, secrets.Line(in.Error))
	case in.ID != "":
		return secrets.Certain.Replace(in.Text), nil
	}
	// The program's output is left out, since the model may repeat this error to a stranger.
	return "", errors.Join(ctx.Err(), fmt.Errorf("%s took the %s but gave no result, so the outcome is unknown: "+
		"it may have been carried out, so do not repeat it unless you are asked to", name, out.Type))
}
