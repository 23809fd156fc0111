package loop

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
)

// recorder is a Handler and a Reporter that logs its input and its notices.
type recorder struct {
	*Scope
	t      *testing.T
	screen tcell.SimulationScreen
	// log is written on the event loop, and read only while that loop is idle.
	log    []string
	frames int
}

func (r *recorder) Key(key *tcell.EventKey) { r.log = append(r.log, key.Name()) }
func (r *recorder) Paste(text string)       { r.log = append(r.log, "paste "+text) }
func (*recorder) Mouse(Gesture)             {}
func (r *recorder) Info(lines ...string)    { r.log = append(r.log, lines...) }
func (*recorder) ClearMessage()             {}

func (r *recorder) Draw(tcell.Screen, time.Time) time.Time {
	r.frames++
	return time.Time{}
}

func (r *recorder) Report(err error) bool {
	if err != nil {
		r.log = append(r.log, err.Error())
	}
	return err == nil
}

// play runs steps beside a loop on a fake clock, and returns the error of Run.
func play(t *testing.T, steps func(r *recorder)) (err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{t: t, screen: tcell.NewSimulationScreen("")}
		l, failure := New(t.Context(), r.screen)
		if failure != nil {
			t.Fatal(failure)
		}
		l.Handler, r.Scope = r, l.NewScope(r)
		ended := make(chan error)
		go func() { ended <- l.Run() }()
		defer func() {
			l.Stop(nil)
			err = <-ended
		}()
		r.settle()
		steps(r)
	})
	return err
}

// settle lets the loop finish all that it has to do. That takes no real time.
func (*recorder) settle() {
	time.Sleep(time.Second)
	synctest.Wait()
}

func (r *recorder) Logged(want ...string) {
	r.t.Helper()
	r.settle()
	if !slices.Equal(r.log, want) {
		r.t.Fatalf("logged %q, want %q", r.log, want)
	}
	r.log = nil
}

// typeDuringAwait starts work that ends with the error sent to it, or when it is cancelled. It then types "a" and Enter.
func (r *recorder) typeDuringAwait() chan<- error {
	result := make(chan error)
	r.Post(func() {
		r.Await("Opening", func(ctx context.Context) (func(), error) {
			select {
			case err := <-result:
				return func() { r.Info("opened") }, err
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
	})
	r.Logged("Opening…")
	r.screen.InjectKey(tcell.KeyRune, 'a', tcell.ModNone)
	r.screen.InjectKey(tcell.KeyEnter, 0, tcell.ModNone)
	r.Logged()
	return result
}

func TestAwaitHoldsKeysUntilTheWorkEnds(t *testing.T) {
	err := play(t, func(r *recorder) {
		r.typeDuringAwait() <- nil
		r.Logged("opened", "Rune[a]", "Enter")
		r.typeDuringAwait() <- errors.New("no such session")
		r.Logged("Rune[a]", "no such session")
		r.typeDuringAwait()
		r.screen.InjectKey(tcell.KeyEsc, 0, tcell.ModNone)
		r.Logged("Rune[a]")
	})
	if err != nil {
		t.Error(err)
	}
}

func TestPostsShareAFrameAndAClosedScopeDropsThem(t *testing.T) {
	err := play(t, func(r *recorder) {
		before := r.frames
		r.Post(func() { r.Info("first") })
		r.Post(func() { r.Info("second") })
		r.Post(r.Close)
		r.Post(func() { r.Info("too late") })
		r.Logged("first", "second")
		if frames := r.frames - before; frames < 1 || frames > 2 {
			r.t.Errorf("four posts and an idle second took %d frames", frames)
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAPanicInATaskStopsTheLoopAndTheOtherTasks(t *testing.T) {
	err := play(t, func(r *recorder) {
		r.Spawn(func(ctx context.Context) { <-ctx.Done() })
		r.Spawn(func(context.Context) { panic("broken") })
		<-r.Context.Done()
	})
	if err == nil || !strings.Contains(err.Error(), "panic: broken") {
		t.Errorf("Run returned %v", err)
	}
}

func TestMouseEventsMakeGestures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pointer
		var got []Gesture
		event := func(action tview.MouseAction, x, y int) {
			if gesture, complete := p.gesture(action, tcell.NewEventMouse(x, y, 0, 0)); complete {
				got = append(got, gesture)
			}
		}
		click := func(x, y, releaseX int) {
			event(tview.MouseLeftDown, x, y)
			event(tview.MouseLeftUp, releaseX, y)
		}
		click(5, 1, 5)
		click(5, 1, 5) // a double click counts once
		time.Sleep(2 * doubleClickGap)
		click(5, 1, 5)
		click(5, 2, 6) // a slip of one column is still a click
		click(5, 3, 9)
		event(tview.MouseMove, 5, 4)
		event(tview.MouseScrollUp, 5, 5)
		if want := []Gesture{{Y: 1}, {Y: 1}, {Y: 2}, {Y: 3, Drag: true}, {Y: 5, Scroll: -rowsPerNotch}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
