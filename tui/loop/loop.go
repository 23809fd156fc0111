// Package loop is the TUI's event loop, and the goroutines around it.
//
// All state of the screen belongs to the loop's goroutine, which calls a Handler for each key,
// paste, mouse gesture and frame. Other goroutines post functions to the loop and never wait
// for it. What they post is applied a frame at a time, and nothing is drawn while nothing happens.
// A panic in the handler or in a task stops the loop, and becomes the error of Run.
package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/crash"
	"agent/tui/terminal"
)

// FrameGap is the least time between two frames, except for those that follow a key.
const FrameGap = 50 * time.Millisecond

// Handler is what a Loop runs. Its methods are called only on the event loop.
type Handler interface {
	Key(*tcell.EventKey)
	Paste(text string)
	Mouse(Gesture)
	// Draw returns the time at which the picture will change by itself, or zero if it will not.
	Draw(screen tcell.Screen, now time.Time) time.Time
}

// Loop owns the terminal, tview's event loop and every goroutine that a Scope starts.
type Loop struct {
	Terminal *terminal.Terminal
	// Handler must be set before Run. After that only code on the event loop may replace it.
	Handler Handler

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
	wake   chan struct{}
	alarm  *time.Timer
	// begun is true once what was posted before Run has been applied. It belongs to the event loop.
	begun bool

	mu      sync.Mutex
	mailbox []func()
	failure error
}

// New opens the terminal or, if it is not nil, the given screen. The loop
// will stop when ctx ends or the terminal goes away.
func New(ctx context.Context, screen tcell.Screen) (l *Loop, err error) {
	l = &Loop{wake: make(chan struct{}, 1), alarm: time.NewTimer(0)}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.Terminal, err = terminal.Open(screen, l.cancel)
	if err != nil {
		l.cancel()
		return nil, err
	}
	return l, nil
}

// Run returns once the loop has stopped, the terminal is restored and every task has ended.
func (l *Loop) Run() error {
	crash.First(l.Terminal.Fini)
	defer crash.First(nil)
	app := tview.NewApplication().SetScreen(l.Terminal).EnablePaste(true)
	app.SetRoot(&root{Box: tview.NewBox(), loop: l}, true)
	// Keys are captured because tview would otherwise stop at Ctrl+C.
	app.SetInputCapture(func(key *tcell.EventKey) *tcell.EventKey {
		if !l.begun { // A key that was typed ahead must not reach a handler that is not set up yet.
			l.applyPosts()
		}
		if text, isPaste := l.Terminal.Pasted(key); isPaste {
			l.guard(func() { l.Handler.Paste(text) })
		} else {
			l.guard(func() { l.Handler.Key(key) })
		}
		return nil
	})
	l.tasks.Go(func() { l.scheduleFrames(app) })
	l.Stop(app.Run())
	l.tasks.Wait()
	l.alarm.Stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// scheduleFrames asks for a frame after each post and when the alarm rings. QueueUpdateDraw hangs
// once the application has stopped, so only this goroutine calls it, and only this one stops the application.
func (l *Loop) scheduleFrames(app *tview.Application) {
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

// frame applies all that has been posted, draws, and then waits for FrameGap.
func (l *Loop) frame(app *tview.Application) {
	app.QueueUpdateDraw(l.applyPosts)
	select {
	case <-time.After(FrameGap):
	case <-l.ctx.Done():
	}
}

func (l *Loop) applyPosts() {
	l.begun = true
	l.mu.Lock()
	mail := l.mailbox
	l.mailbox = nil
	l.mu.Unlock()
	for _, apply := range mail {
		l.guard(apply)
	}
}

// Suspend gives the terminal to another program while use runs. It must be called on the event loop.
func (l *Loop) Suspend(use func() error) error {
	if err := l.Terminal.Suspend(); err != nil {
		return err
	}
	return errors.Join(use(), l.Terminal.Resume())
}

// Stop ends the loop. Run returns the first error that Stop was given.
func (l *Loop) Stop(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = cmp.Or(l.failure, err)
	l.cancel()
}

// guard calls f unless the loop is stopping, and stops the loop if f panics.
func (l *Loop) guard(f func()) {
	defer func() {
		if p := recover(); p != nil {
			l.Stop(fmt.Errorf("panic: %v\n\n%s", p, debug.Stack()))
		}
	}()
	if l.ctx.Err() == nil {
		f()
	}
}

// root is the only tview primitive. It passes frames and the mouse on to the handler.
type root struct {
	*tview.Box
	loop    *Loop
	pointer pointer
}

func (r *root) Draw(screen tcell.Screen) {
	r.loop.guard(func() {
		if next := r.loop.Handler.Draw(screen, time.Now()); next.IsZero() {
			r.loop.alarm.Stop()
		} else {
			r.loop.alarm.Reset(time.Until(next))
		}
	})
}

func (r *root) MouseHandler() func(tview.MouseAction, *tcell.EventMouse, func(tview.Primitive)) (bool, tview.Primitive) {
	return func(action tview.MouseAction, event *tcell.EventMouse, _ func(tview.Primitive)) (bool, tview.Primitive) {
		gesture, complete := r.pointer.gesture(action, event)
		if complete {
			r.loop.guard(func() { r.loop.Handler.Mouse(gesture) })
		}
		return complete, nil
	}
}

const (
	rowsPerNotch   = 3
	doubleClickGap = 400 * time.Millisecond
)

// Gesture is a turn of the wheel, a drag or, if it is neither, a click on the row Y.
type Gesture struct {
	Y int
	// Scroll is how many rows the wheel has moved down, or up if it is negative.
	Scroll int
	Drag   bool
}

// pointer remembers where the button was last pressed and clicked.
type pointer struct {
	pressed, clicked image.Point
	clickedAt        time.Time
}

// gesture returns the gesture that an event completes, if any. A double click counts as one click.
func (p *pointer) gesture(action tview.MouseAction, event *tcell.EventMouse) (_ Gesture, complete bool) {
	at := image.Pt(event.Position())
	switch action {
	case tview.MouseScrollUp:
		return Gesture{Y: at.Y, Scroll: -rowsPerNotch}, true
	case tview.MouseScrollDown:
		return Gesture{Y: at.Y, Scroll: rowsPerNotch}, true
	case tview.MouseLeftDown:
		p.pressed = at
	case tview.MouseLeftUp:
		if at.Y != p.pressed.Y || max(at.X-p.pressed.X, p.pressed.X-at.X) > 1 {
			return Gesture{Y: at.Y, Drag: true}, true
		}
		if at != p.clicked || event.When().Sub(p.clickedAt) > doubleClickGap {
			p.clicked, p.clickedAt = at, event.When()
			return Gesture{Y: at.Y}, true
		}
	}
	return Gesture{}, false
}
