package tui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/crash"
)

// frameGap is the least time between two frames that no key has asked for.
const frameGap = 50 * time.Millisecond

// handler is what the loop runs. Its methods are called on the event loop alone.
type handler interface {
	key(*tcell.EventKey)
	paste(text string)
	// mouse reports whether the event has changed anything.
	mouse(tview.MouseAction, *tcell.EventMouse) bool
	// draw returns when the picture changes by itself, or zero if it does not.
	draw(screen tcell.Screen, now time.Time) time.Time
}

// loop owns tview's event loop and the goroutines around it.
type loop struct {
	ctx    context.Context
	cancel context.CancelFunc
	term   *terminal
	// handler belongs to the event loop, which may replace it.
	handler handler
	tasks   sync.WaitGroup
	wake    chan struct{}
	alarm   *time.Timer

	mu      sync.Mutex
	mailbox []func()
	failure error
}

func newLoop(ctx context.Context, term *terminal) *loop {
	l := &loop{term: term, wake: make(chan struct{}, 1), alarm: time.NewTimer(0)}
	l.ctx, l.cancel = context.WithCancel(ctx)
	term.gone = l.cancel
	return l
}

// run returns once the loop has been stopped and every task has ended.
func (l *loop) run(h handler) error {
	l.handler = h
	crash.First(l.term.Fini)
	defer crash.First(nil)
	app := tview.NewApplication().SetScreen(l.term).EnablePaste(true)
	app.SetRoot(&root{tview.NewBox(), l}, true)
	// Keys are captured because tview would otherwise stop at Ctrl+C.
	app.SetInputCapture(func(key *tcell.EventKey) *tcell.EventKey {
		if text, is := l.term.pasted(key); is {
			l.guard(func() { l.handler.paste(text) })
		} else {
			l.guard(func() { l.handler.key(key) })
		}
		return nil
	})
	l.tasks.Go(func() { l.pace(app) })
	err := app.Run()
	l.stop(err)
	l.tasks.Wait()
	l.alarm.Stop()
	return l.failure
}

// pace turns posts into frames. QueueUpdateDraw hangs once the application has
// stopped, so this goroutine alone calls it, and alone stops the application.
func (l *loop) pace(app *tview.Application) {
	defer app.Stop()
	for l.frame(app); l.ctx.Err() == nil; {
		select {
		case <-l.wake:
			l.frame(app)
		case <-l.alarm.C:
			l.frame(app)
		case <-l.ctx.Done():
		}
	}
}

func (l *loop) frame(app *tview.Application) {
	app.QueueUpdateDraw(func() {
		l.mu.Lock()
		mail := l.mailbox
		l.mailbox = nil
		l.mu.Unlock()
		for _, apply := range mail {
			l.guard(apply)
		}
	})
	select {
	case <-time.After(frameGap):
	case <-l.ctx.Done():
	}
}

// post has the event loop call apply before its next frame. It never blocks.
func (l *loop) post(apply func()) {
	l.mu.Lock()
	l.mailbox = append(l.mailbox, apply)
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// suspend gives the terminal to another program while use runs. It is called on the event loop.
func (l *loop) suspend(use func() error) error {
	if err := l.term.Suspend(); err != nil {
		return err
	}
	return errors.Join(use(), l.term.Resume())
}

// spawn runs task off the event loop. Its context ends when the loop stops.
func (l *loop) spawn(task func(context.Context)) {
	l.tasks.Go(func() { l.guard(func() { task(l.ctx) }) })
}

// stop ends the loop. The first error that it is given is run's.
func (l *loop) stop(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = err
	}
	l.cancel()
}

// guard calls f unless the loop is stopping, and stops the loop if f panics.
func (l *loop) guard(f func()) {
	defer func() {
		if p := recover(); p != nil {
			l.stop(fmt.Errorf("panic: %v\n\n%s", p, debug.Stack()))
		}
	}()
	if l.ctx.Err() == nil {
		f()
	}
}

// root is the primitive through which tview reaches the handler.
type root struct {
	*tview.Box
	loop *loop
}

func (r *root) Draw(screen tcell.Screen) {
	r.loop.guard(func() {
		if next := r.loop.handler.draw(screen, time.Now()); next.IsZero() {
			r.loop.alarm.Stop()
		} else {
			r.loop.alarm.Reset(time.Until(next))
		}
	})
}

func (r *root) MouseHandler() func(tview.MouseAction, *tcell.EventMouse, func(tview.Primitive)) (bool, tview.Primitive) {
	return func(action tview.MouseAction, event *tcell.EventMouse, _ func(tview.Primitive)) (bool, tview.Primitive) {
		changed := false
		r.loop.guard(func() { changed = r.loop.handler.mouse(action, event) })
		return changed, nil
	}
}
