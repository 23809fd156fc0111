package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agent/internal/crash"
	"agent/internal/tool/stdio"
	"agent/internal/transcript"
)

// maxJunk is how many lines in a row are skipped before a program is stopped.
const maxJunk = 1000

// link is one run of a program.
type link struct {
	program *program
	process *stdio.Process
	timeout time.Duration
	// ctx ends with the cause that the program is stopped for.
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

func newLink(ctx context.Context, p *program, process *stdio.Process) *link {
	l := &link{
		program: p, process: process, timeout: p.owner.options.Timeout,
		drained: make(chan struct{}), waiting: make(chan input, maxWaiting), unlock: func() {},
	}
	l.ctx, l.end = context.WithCancelCause(ctx)
	return l
}

// cause says why a link ended, with the program's last words.
func (l *link) cause() error {
	return l.process.Explain(context.Cause(l.ctx), "of the protocol", io.EOF)
}

// read takes the hello and then every line. It never waits for a message's
// admission, or the results behind a backlog would come too late.
func (l *link) read() error {
	defer close(l.drained)
	silence := time.AfterFunc(l.timeout, func() { l.end(fmt.Errorf("it did not say hello in %v", l.timeout)) })
	defer silence.Stop()
	greeted, complained := false, false
	for junk := 0; junk < maxJunk; junk++ {
		line, err := l.process.ReadLine()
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
			if err := l.greet(line); err != nil {
				return err
			}
			greeted, junk = true, -1
		case !greeted || err == nil && in.Type == "hello":
			l.process.Skip(line)
		case err == nil:
			junk = -1
			l.take(in)
		default:
			l.process.Skip(line)
			if !complained {
				complained = true
				l.program.complain(fmt.Sprintf("a line is skipped, since %v: %s", err, line))
			}
			if (in.Type == "message" || in.Type == "decision") && in.ID != "" {
				l.ack(in, err, false)
			}
		}
	}
	return fmt.Errorf("it was stopped after %d lines in a row that made no sense", maxJunk)
}

func (l *link) greet(hello []byte) error {
	listing, err := decodeHello(hello, l.program.Name)
	if err != nil {
		return err
	}
	if !l.program.Approvals {
		listing.Capabilities = slices.DeleteFunc(listing.Capabilities, func(c string) bool { return c == canApprove })
	}
	l.approves = slices.Contains(listing.Capabilities, canApprove)
	l.sendsText = slices.Contains(listing.Capabilities, canSendText)
	l.program.change(func(s *state) { *s = state{listing: listing, link: l} })
	if slices.Contains(listing.Capabilities, canReceive) {
		l.wg.Go(func() {
			defer crash.Guard()
			l.listen()
		})
	}
	return nil
}

func (l *link) take(in input) {
	switch in.Type {
	case "message":
		l.enqueue(in)
	case "decision":
		l.decide(in)
	case "result":
		if result, open := l.calls.LoadAndDelete(in.ID); open {
			result.(chan input) <- in
		}
	}
}

// write stops a program that takes no line. After an error, it has got none of this one.
func (l *link) write(ctx context.Context, out output) error {
	line, err := transcript.JSON(out)
	if err != nil {
		return err
	}
	stuck := time.AfterFunc(l.timeout, func() { l.end(fmt.Errorf("it did not read its input for %v", l.timeout)) })
	defer stuck.Stop()
	return l.process.WriteLine(ctx, line)
}

// call writes out once and waits for its result. A program that gives none in time is stopped.
func (l *link) call(ctx context.Context, out output, timeout time.Duration) (string, error) {
	out.ID = transcript.NewID()
	result := make(chan input, 1)
	l.calls.Store(out.ID, result)
	defer l.calls.Delete(out.ID)
	name, secrets := l.program.Name, l.program.secrets
	if err := l.write(ctx, out); err != nil {
		return "", fmt.Errorf("%s did not take the %s, so nothing was done", name, out.Type)
	}
	overdue := time.AfterFunc(timeout, func() { l.end(fmt.Errorf("it gave no result in %v", timeout)) })
	defer overdue.Stop()

	var in input
	select {
	case in = <-result:
	case <-ctx.Done():
	case <-l.drained:
	}
	if len(result) > 0 { // it came together with the end
		in = <-result
	}
	switch {
	case in.Error != "":
		return "", fmt.Errorf("%s says that the %s failed: %s", name, out.Type, secrets.Line(in.Error))
	case in.ID != "":
		return secrets.Certain.Replace(in.Text), nil
	}
	// What the program printed is for its owner, and this error may reach a visitor.
	return "", errors.Join(ctx.Err(), fmt.Errorf("%s took the %s but gave no result, so the outcome is unknown: "+
		"it may have been carried out, so do not repeat it unless you are asked to", name, out.Type))
}
