package tui

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"

	"agent/internal/host"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/command"
)

// Asks sends a prompt, and waits for the end of its run.
func (u *user) Asks(prompt, reply string) {
	u.t.Helper()
	u.Submit(prompt)
	u.Sees(reply, idleHint)
}

// Confirms moves down a confirmation to an outcome, and takes it.
func (u *user) Confirms(outcome string, steps int) {
	u.t.Helper()
	u.Sees("❯ Cancel", outcome)
	u.Press(slices.Repeat([]tcell.Key{tcell.KeyDown}, steps)...)
	u.Sees("❯ " + outcome)
	u.Press(tcell.KeyEnter)
}

func (u *user) StartsAnew() {
	u.t.Helper()
	u.Submit("/new")
	u.Sees("Say what you want")
}

func (u *user) stored(id string) session.Info {
	u.t.Helper()
	info, err := session.Call(u.t.Context(), u.host.Session(id), session.Describe{})
	u.must(err)
	return info
}

func TestSwitchingLeavesTheModeBehindAndFreesTheSessionLeft(t *testing.T) {
	t.Parallel()
	u := prepare(t, says("Apples."), says("Pears."))
	shown := make(chan session.Held, 2)
	u.options.Switched = func(s session.Held) { shown <- s }
	u.Start().Asks("first fruit", "Apples.")
	call(u, session.SetMode{Mode: session.AcceptingEdits})
	u.Submit("/new")
	u.Submit("second fruit") // typed before the new session is there
	u.Sees("Pears.")
	u.SeesNo("Apples.")
	if mode := (<-shown).Mode(); mode != session.Asking || u.stored(u.session.ID()).OwnedHere || len(recorded[transcript.User](u)) != 1 {
		t.Errorf("the mode is %v, and the first session is held or has the second's prompt", mode)
	}

	u.Submit("/rename")
	u.Sees("/rename second fruit")
	u.Submit("s")
	u.Sees("Renamed to “second fruits”")
	first, err := u.host.Open(t.Context(), session.Open{ID: u.session.ID()})
	u.must(err)
	u.must(session.Do(t.Context(), first, session.SaveDraft{Draft: session.Draft{Text: "half a thought"}}))
	u.must(first.Release())
	u.Submit("/sessions")
	u.Sees("❯ second fruits (current)", "first fruit")
	u.Submit("first")
	u.Sees("Apples.", "half a thought")
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	u := startTUI(t, says("One."), says("Two."))
	u.Submit("/fork")
	u.Sees("nothing to fork")
	u.Press(tcell.KeyCtrlC)
	u.Asks("shared", "One.")
	u.Submit("/fork")
	u.Sees("This is a fork of “shared”", "One.")
	u.Asks("apart", "Two.")
	if prompts := recorded[transcript.User](u); len(prompts) != 1 {
		t.Errorf("the original has %v", prompts)
	}
}

func TestARunGoesOnInTheBackgroundAndQuittingAsksAboutIt(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, runs("echo from afar")), stalls("Still at it"))
	u.Submit("long job")
	u.Sees("Working")
	u.Submit("/new")
	u.Sees("“long job” goes on in the background")
	u.Submit("/sessions")
	u.Sees("working in the background")
	close(gate)
	u.Sees("waiting for you ·")
	u.Press(tcell.KeyEsc)
	u.Allow("In “long job”", "echo from afar")
	u.SeesNo("echo from afar")

	u.Submit("/exit")
	u.Sees("Quit?", "● long job")
	u.Press(tcell.KeyEnter)
	u.SeesNo("Quit?")
	u.Submit("/resume")
	u.Submit("long")
	u.Sees("Still at it", "Working")
	u.StartsAnew()
	u.Press(tcell.KeyCtrlD)
	u.Confirms("Interrupt and quit", 1)
	u.must(u.Ends())
}

func TestLookingAtABackgroundRunLeavesItsMode(t *testing.T) {
	t.Parallel()
	u := prepare(t, stalls("Planning it"))
	shown := make(chan session.Held, 2)
	u.options.Switched = func(s session.Held) { shown <- s }
	call(u, session.SetMode{Mode: session.Planning})
	u.Start().Submit("think")
	u.Sees("Planning it")
	u.StartsAnew()
	u.must(session.Do(t.Context(), <-shown, session.SetMode{Mode: session.AcceptingEdits}))
	u.Submit("/sessions")
	u.Submit("think")
	if mode := (<-shown).Mode(); mode != session.Planning {
		t.Errorf("the run's mode is %v", mode)
	}
}

func TestTrashingStopsJobsAndRestoringBringsTheSessionBack(t *testing.T) {
	u := startTUI(t, calls("shell", args{"command": "sleep 600", "background": true}), says("Started."))
	u.Submit("serve it")
	u.Allow("sleep 600")
	u.Sees("Started.", idleHint)
	u.Submit("/sessions")
	u.Press(tcell.KeyCtrlX)
	u.Confirms("Move it to the trash", 1)
	u.Sees("Moved “serve it” to the trash", "Say what you want")
	id := u.session.ID()
	if jobs := call(u, session.ReadJobs{}); len(jobs) != 1 || jobs[0].Running {
		t.Errorf("the jobs are %v", jobs)
	}

	u.Submit("/sessions")
	u.Submit("trash")
	u.Sees("❯ serve it", "Enter to restore")
	u.Press(tcell.KeyEnter)
	u.Sees("Restored “serve it”", "The trash is empty")
	u.Press(tcell.KeyEsc, tcell.KeyCtrlU)
	u.Type("serve")
	u.Sees("❯ serve it", "Ctrl+X")
	u.Press(tcell.KeyCtrlX)
	if u.Sees("Moved “serve it”"); !u.stored(id).Trashed {
		t.Error("an idle session was not trashed at once")
	}
}

// marking is a host whose other sessions are visitors'.
type marking struct {
	*host.Host
	own string
}

func (m marking) Sessions() ([]session.Info, error) {
	infos, err := m.Host.Sessions()
	for i := range infos {
		if infos[i].ID != m.own {
			infos[i].Connector = "web"
		}
	}
	return infos, err
}

func TestASessionThatCannotBeOpenedLeavesTheUserInPlace(t *testing.T) {
	// On this clock the list is not read again, which would take the row away before it is chosen.
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, says("Here."))
		other, err := u.host.Add()
		u.must(err)
		u.options.Host = marking{u.host, u.session.ID()}
		u.Start().Asks("mine", "Here.")
		u.Submit("/sessions")
		u.Sees("(untitled)", "visitor (web)")
		u.must(session.Do(t.Context(), u.host.Session(other.ID), session.Purge{}))
		u.Submit("untitled")
		u.Sees(other.ID, "Enter to open")
		u.Press(tcell.KeyEsc)
		if u.Sees("Here."); !u.stored(u.session.ID()).OwnedHere {
			t.Error("the session on the screen was released")
		}
	})
}

// full is a host that cannot create a session, and finds that out when told to.
type full struct {
	*host.Host
	gate chan struct{}
}

func (f full) Open(context.Context, session.Open) (session.Held, error) {
	<-f.gate
	return nil, errors.New("the disk is full")
}

func TestAMessageForASessionThatNeverCameStaysUnsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t)
		gate := make(chan struct{})
		u.options.Host = full{u.host, gate}
		u.Start().Submit("/clear")
		u.Submit("for the new one")
		u.Sees("Opening the session…")
		close(gate)
		u.Sees("the disk is full")
		u.HasDraft("for the new one")
	})
}

func TestTheMenuFindsAnAliasAndListsItOnce(t *testing.T) {
	u := startTUI(t)
	for alias, name := range map[string]string{"exit": "quit", "clear": "new", "resu": "sessions", "undo": "rewind"} {
		u.Type("/" + alias)
		u.HasDraft("/" + alias)
		u.Sees("❯ /"+name, "(also /"+alias)
		u.SeesNo("  /" + alias)
		u.Press(tcell.KeyCtrlU)
	}
}

func TestAnExportAsksBeforeItReplacesAFile(t *testing.T) {
	t.Parallel()
	u := prepare(t, says("Hi."))
	asked := make(chan command.Export, 3)
	u.options.Export = func(_ context.Context, request command.Export) (string, error) {
		if asked <- request; request.File != "" && !request.Replace {
			return "", os.ErrExist
		}
		return "/out/" + request.Format, nil
	}
	u.Start().Asks("hello", "Hi.")
	u.Submit("/export")
	u.Press(tcell.KeyEnter)
	u.Sees("Exported to /out/html")
	u.Submit("/export md my notes.md")
	u.Confirms("Replace it", 1)
	u.Sees("Exported to /out/md")
	id := u.session.ID()
	for _, want := range []command.Export{
		{SessionID: id, Format: "html"},
		{SessionID: id, Format: "md", File: "my notes.md"},
		{SessionID: id, Format: "md", File: "my notes.md", Replace: true},
	} {
		if got := <-asked; got != want {
			t.Errorf("asked for %v, want %v", got, want)
		}
	}
	u.Submit("/export pdf")
	u.Sees("give html, md or a file's name")
}
