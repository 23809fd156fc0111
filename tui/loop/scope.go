package loop

import (
	"context"
	"time"

	"github.com/gdamore/tcell/v2"
)

// slowWork is how long Await waits before it tells the user what it is doing.
const slowWork = 200 * time.Millisecond

// Reporter is where Await tells the user of slow work and of errors.
type Reporter interface {
	Info(lines ...string)
	ClearMessage()
	Report(err error) bool
}

// Scope runs the background work of one screen. Once it is closed, the
// context of that work has ended, and whatever the work posts is dropped.
type Scope struct {
	*Loop
	Context  context.Context
	Close    context.CancelFunc
	reporter Reporter
}

// NewScope returns a scope that lasts until it is closed or the loop stops.
func (l *Loop) NewScope(reporter Reporter) *Scope {
	s := &Scope{Loop: l, reporter: reporter}
	s.Context, s.Close = context.WithCancel(l.ctx)
	return s
}

// Spawn runs task in a goroutine, for which Run waits.
func (s *Scope) Spawn(task func(context.Context)) {
	s.tasks.Go(func() { s.guard(func() { task(s.Context) }) })
}

// Post has the event loop call apply before its next frame. It never blocks, and any goroutine may call it.
func (s *Scope) Post(apply func()) {
	s.mu.Lock()
	s.mailbox = append(s.mailbox, func() {
		if s.Context.Err() == nil {
			apply()
		}
	})
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Async runs work in a goroutine, and then calls the function that work returns on the event loop.
func (s *Scope) Async(work func(context.Context) (then func())) {
	s.Spawn(func(ctx context.Context) { s.Post(work(ctx)) })
}

// Await is Async for work that prepares the next screen. Keys and pastes are held until the work is
// done, so that they reach that screen and never the one before. Esc and Ctrl+C cancel the work.
// If work fails, its error is reported, and the function that it returned is not called.
// doing names the work for the user.
func (s *Scope) Await(doing string, work func(context.Context) (then func(), err error)) {
	ctx, cancel := context.WithCancel(s.Context)
	w := &waiting{Handler: s.Handler, cancel: cancel}
	s.Handler = w
	s.Async(func(context.Context) func() {
		defer cancel()
		slow := time.AfterFunc(slowWork, func() {
			s.Post(func() {
				if s.Handler == w {
					s.reporter.Info(doing + "…")
				}
			})
		})
		then, err := work(ctx)
		slow.Stop()
		cancelled := err != nil && ctx.Err() != nil
		return func() {
			s.Handler = w.Handler
			s.reporter.ClearMessage()
			if err == nil {
				then()
			}
			s.replay(w.held, err != nil)
			if !cancelled {
				s.reporter.Report(err)
			}
		}
	})
}

// replay delivers the input that Await held. After a failure it delivers only text, so nothing is sent.
func (s *Scope) replay(held []heldInput, failed bool) {
	for _, input := range held {
		switch {
		case input.key == nil:
			s.Handler.Paste(input.pasted)
		case cancels(input.key) && s.Context.Err() != nil: // It came too late to cancel, and must not interrupt the next session.
		case !failed || input.key.Key() == tcell.KeyRune:
			s.Handler.Key(input.key)
		}
	}
}

// waiting is the handler during Await. It holds keys and pastes, and passes the rest on.
type waiting struct {
	Handler
	cancel context.CancelFunc
	held   []heldInput
}

// heldInput is a key or, if key is nil, a paste.
type heldInput struct {
	key    *tcell.EventKey
	pasted string
}

func (w *waiting) Paste(text string) { w.held = append(w.held, heldInput{pasted: text}) }

func (w *waiting) Key(key *tcell.EventKey) {
	w.held = append(w.held, heldInput{key: key})
	if cancels(key) {
		w.cancel()
	}
}

func cancels(key *tcell.EventKey) bool {
	return key.Key() == tcell.KeyEsc || key.Key() == tcell.KeyCtrlC
}
