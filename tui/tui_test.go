package tui

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/crash"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestAMessageGetsItsReply(t *testing.T) {
	u := startTUI(t, says("It is **arr[i]=m[key]**, not [red]\x1b[2J."), fails("the key was refused"))
	u.Sees("Say what you want", "127.0.0.1:4747 · test/script")
	u.Submit("what is it?")
	u.Sees("› what is it?", "It is arr[i]=m[key], not [red]␛[2J.", idleHint)
	u.SeesNo("Say what you want")
	u.Submit("and then?")
	u.Sees("✗ the key was refused")
}

func TestTheStartHasItsPromptNotesAndDraft(t *testing.T) {
	t.Parallel()
	u := prepare(t, says("Hello."))
	call(u, session.SaveDraft{Draft: session.Draft{Text: "half a thought"}})
	u.options.Prompt, u.options.Notes, u.options.Demo = "greet me", []string{"Mind the gap."}, true
	u.Start().Sees("› greet me", "Hello.", "Mind the gap.", "› half a thought", "DEMO · scripted model")
	u.HasDraft("half a thought")
	u.Press(tcell.KeyCtrlC)
	u.Submit("/model test/other")
	u.Sees("the demo has only its scripted model")
}

func TestCtrlCClearsThenInterruptsThenQuits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, stalls("So far")).StartEmpty()
		u.Submit("go")
		u.Type("a draft")
		u.Sees("So far", "a draft")
		u.Press(tcell.KeyCtrlC)
		u.HasDraft("")
		u.Sees("Esc to interrupt")
		u.Press(tcell.KeyCtrlC)
		u.Sees("So far", "… interrupted", idleHint)
		u.Press(tcell.KeyCtrlC)
		u.Sees("Ctrl+C again to quit")
		u.Press(tcell.KeyCtrlC)
		u.must(u.Ends())
	})
}

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	for name, leave := range map[string]func(*user){
		"Ctrl+D":             func(u *user) { u.Press(tcell.KeyCtrlD) },
		"the command":        func(u *user) { u.Submit("/quit") },
		"the context's end":  func(u *user) { u.cancel() },
		"the terminal's end": func(u *user) { u.Post(tcell.NewEventError(io.EOF)) },
	} {
		t.Run(name, func(t *testing.T) {
			u := startTUI(t)
			leave(u)
			u.must(u.Ends())
		})
	}
}

// faulty is a session whose Follow is replaced, and in which sending a message panics.
type faulty struct {
	session.Held
	follow func(context.Context) error
}

func (f faulty) Follow(ctx context.Context, _ uint64, _ func(transcript.Event) error) error {
	return f.follow(ctx)
}

func (f faulty) Handle(ctx context.Context, command session.Command) (any, error) {
	if _, says := command.(session.Say); says {
		panic("on the loop")
	}
	return f.Held.Handle(ctx, command)
}

func TestAFailureRestoresTheTerminalAndIsReturned(t *testing.T) {
	for want, follow := range map[string]func(context.Context) error{
		"the file is damaged": func(context.Context) error { return errors.New("the file is damaged") },
		"panic: off the loop": func(context.Context) error { panic("off the loop") },
		"panic: on the loop":  func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(want, func(t *testing.T) {
			u := prepare(t)
			u.options.Session = faulty{u.session, follow}
			if want == "panic: on the loop" {
				u.options.Prompt = "go"
			}
			if err := u.Start().Ends(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Run returned %v", err)
			}
		})
	}
}

// This is not parallel, since a process has one terminal to restore.
func TestAPanicElsewhereRestoresTheTerminalAndGoesOn(t *testing.T) {
	u := prepare(t).Start()
	defer func() {
		cause := recover()
		if now, _ := u.screen.look(); cause != "elsewhere" || !now.restored {
			t.Errorf("the panic is %v, and the terminal restored: %t", cause, now.restored)
		}
	}()
	defer crash.Guard()
	panic("elsewhere")
}

func TestNothingIsDrawnWhileIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, says("Done.")).Start()
		u.Submit("go")
		u.Sees("Done.", idleHint)
		time.Sleep(time.Second) // on the test's own clock
		before, _ := u.screen.look()
		time.Sleep(time.Hour)
		if now, _ := u.screen.look(); now.frames != before.frames {
			t.Errorf("an idle hour drew %d frames", now.frames-before.frames)
		}
	})
}

func TestAKeySendsOnlyTheCellsThatChange(t *testing.T) {
	u := startTUI(t)
	u.Type("a")
	before := u.Sees("Say what you want", "› a\n")
	u.Type("b")
	if sent := u.Sees("› ab").cells - before.cells; sent != 1 {
		t.Errorf("one letter sent %d cells", sent)
	}
}

func TestNoColorIsHonoured(t *testing.T) {
	for value, want := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", value)
		u := prepare(t, says("```go\nfunc main() {}\n```")).Start()
		u.Submit("go")
		if got := u.Sees("func main").coloured; got != want {
			t.Errorf("with NO_COLOR=%q, coloured is %v", value, got)
		}
	}
}

func TestAnySizeOfTerminalIsClipped(t *testing.T) {
	const wide = "漢字 👩‍👩‍👧 text"
	u := startTUI(t, says("# "+wide+"\n\n> - "+wide+"\n\n|a|b|\n|-|-|\n|"+wide+"|c|"), runs("echo "+wide))
	u.Submit(wide)
	u.Sees("▎ • "+wide, idleHint)
	u.Submit("run it")
	u.Submit("queued " + wide)
	u.Type(wide)
	u.Sees("$ echo 漢字", "1 queued")
	for _, size := range [][2]int{{5, 24}, {1, 1}, {5, 3}, {2, 13}, {80, 2}, {0, 0}, {160, 50}} {
		u.screen.SetSize(size[0], size[1])
		u.Post(tcell.NewEventResize(size[0], size[1]))
		u.Press(tcell.KeyPgUp, tcell.KeyUp, tcell.KeyPgDn)
		u.Until("the new size", func(p picture) bool { return len(p.rows) == size[1] })
	}
	u.Sees("$ echo 漢字", "Allow once")
}
