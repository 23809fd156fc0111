package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
)

// switcher runs /new, /fork and /rename, and changes the session on the screen.
type switcher struct {
	*Env
	settings   *Settings
	compaction *Compaction
}

func titleOf(info session.Info) string { return styled.Inline(cmp.Or(info.Title, "(untitled)")) }

// rename sets the title or, if none is given, puts the present one in the draft to edit.
func (s switcher) rename(title string) error {
	if title == "" {
		s.Draft.SetText("/rename " + s.Session.Info().Title)
		s.Notices.Info("Edit the title, and press Enter.")
		return nil
	}
	if err := s.do(session.Update{Title: &title}); err != nil {
		return err
	}
	s.Notices.Info("Renamed to “" + titleOf(s.Session.Info()) + "”.")
	return nil
}

// open switches to the session with that ID or, for "", to a new one.
func (s switcher) open(id string) {
	s.switchTo("", func(ctx context.Context) (session.Held, error) { return s.Host.Open(ctx, session.Open{ID: id}) })
}

func (s switcher) forkShown(string) error {
	info := s.Session.Info()
	if info.LastSeq == 0 {
		return errors.New("this session is empty, so there is nothing to fork")
	}
	s.fork(info)
	return nil
}

func (s switcher) fork(info session.Info) {
	s.switchTo("This is a fork of “"+titleOf(info)+"”. Both work on the same files.", func(ctx context.Context) (session.Held, error) {
		id, err := session.Call(ctx, s.Host.Session(info.ID), session.Fork{})
		if err != nil {
			return nil, err
		}
		return s.Host.Open(context.WithoutCancel(ctx), session.Open{ID: id}) // Cancelling now would leave an unseen fork.
	})
}

// switchTo shows the session that open returns, with a note. If open fails, the screen
// stays as it is. If another process owns the session, a fork is offered.
func (s switcher) switchTo(note string, open func(context.Context) (session.Held, error)) {
	if s.compaction.Running() {
		s.Notices.Say(styled.Yellow, "This session is being compacted: wait for that, or cancel it with Esc.")
		return
	}
	s.Scope.Await("Opening the session", func(ctx context.Context) (func(), error) {
		next, err := open(ctx)
		if owned, ok := errors.AsType[*session.OwnedError](err); ok {
			return s.offerFork(ctx, owned)
		} else if err != nil {
			return nil, err
		}
		// Damage is looked for now, because finding it after the switch would end the program.
		if err := session.Do(s.Scope.Context, next, session.ReadAll{}); err != nil {
			return nil, errors.Join(err, next.Release())
		}
		return func() { s.leaveFor(next, note) }, nil
	})
}

func (s switcher) offerFork(ctx context.Context, owned *session.OwnedError) (func(), error) {
	info, err := session.Call(ctx, s.Host.Session(owned.ID), session.Describe{})
	return func() {
		s.Sheets.Confirm(titleOf(info), styled.Paragraph(fmt.Sprintf("The %v. A fork has its conversation so far, and leaves it alone. "+
			"To follow it instead, run `agent --session %s`.", owned, owned.ID)),
			sheet.Choice{Name: "Continue in a fork", Do: func() { s.fork(info) }})
	}, err
}

// leaveFor releases the session on the screen, and asks for next to be shown.
func (s switcher) leaveFor(next session.Held, notes ...string) {
	s.Scope.Close()
	left, err := s.Session.Info(), s.Session.Release()
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	if s.Fold.Running && !left.Trashed {
		notes = append(notes, "“"+titleOf(left)+"” goes on in the background: see /sessions.")
	}
	if next.Info().LastSeq == 0 && s.differsFrom(next) {
		notes = append(notes, "This session starts with the default mode, model and profile.")
	}
	s.Send(Switch{next, notes, err})
}

// differsFrom reports whether another session has a different mode or setting from the one on the screen.
func (s switcher) differsFrom(other session.Held) bool {
	agent, err := session.Call(context.WithoutCancel(s.Scope.Context), other, session.ReadAgent{})
	return other.Mode() != s.Session.Mode() || err == nil && agent.Setting != s.settings.Agent.Setting
}

// trashRow is the ID of the item that opens the trash.
const trashRow = "trash"

// sessionList is what /sessions and its trash show.
type sessionList struct {
	switcher
	// infos are the sessions as they were last read.
	infos  []session.Info
	states map[string]sessionState
	// version counts the readings, so that a slow one never replaces a later one.
	version int
}

func (s switcher) showList() {
	l := &sessionList{switcher: s}
	l.change("Listing the sessions", func(context.Context) error { return nil }, func() {
		p := &sheet.Picker{Name: "Sessions", Source: l.items}
		l.Sheets.Pick(l.searching(p, false), "Enter to open", l.enter, sheet.Action{Key: tcell.KeyCtrlX, Hint: "Ctrl+X to trash", Do: l.trash})
		l.keepCurrent(p)
	})
}

// change calls do and reads the sessions again, both off the event loop, and afterwards calls onDone.
func (l *sessionList) change(doing string, do func(context.Context) error, onDone func()) {
	known := l.states
	l.Scope.Await(doing, func(ctx context.Context) (func(), error) {
		if err := do(ctx); err != nil {
			return nil, err
		}
		infos, err := l.Host.Sessions()
		states := readStates(ctx, l.Host, infos, known)
		return func() {
			l.set(infos, states)
			onDone()
		}, err
	})
}

func (l *sessionList) set(infos []session.Info, states map[string]sessionState) {
	l.infos = slices.DeleteFunc(infos, func(info session.Info) bool { return info.Provisional && info.ID != l.Session.ID() })
	l.states = states
	l.version++
}

func (l *sessionList) items() []list.Item {
	items := l.rows(false)
	if trashed := len(l.rows(true)); trashed > 0 {
		count := styled.New(english.Plural(trashed, "session", "sessions"), styled.Dim)
		items = append(items, list.Item{ID: trashRow, Name: "Trash", Mark: styled.New("▸ ", styled.Dim), Detail: count})
	}
	return items
}

func (l *sessionList) rows(trashed bool) (items []list.Item) {
	background := l.Host.Background()
	for _, info := range l.infos {
		if info.Trashed != trashed {
			continue
		}
		it := list.Item{ID: info.ID, Name: titleOf(info), Current: info.ID == l.Session.ID()}
		if info.Connector != "" {
			it.Detail = styled.New("visitor ("+styled.Inline(info.Connector)+") · ", styled.Magenta)
		}
		if info.Worktree != "" {
			it.Detail = it.Detail.Add("worktree "+styled.Inline(info.Worktree)+" · ", styled.Magenta)
		}
		switch at := slices.IndexFunc(background, func(b session.Background) bool { return b.ID == info.ID }); {
		case info.Newer != "":
			it.Detail = it.Detail.Add("needs a newer agent · ", styled.Yellow)
		case info.Damage != "":
			it.Detail = it.Detail.Add("damaged · ", styled.Red)
		case at >= 0 && background[at].Waiting:
			it.Detail, it.Ticks = it.Detail.Add("waiting for you · ", styled.Yellow), true
		case at >= 0:
			it.Detail, it.Ticks = it.Detail.Add("working in the background · ", styled.Cyan), true
		case whereOpen(info) != "":
			it.Detail = styled.Join(it.Detail, l.states[info.ID].label()).Add(whereOpen(info)+" · ", styled.Yellow)
		default:
			it.Detail = styled.Join(it.Detail, l.states[info.ID].label())
		}
		it.Detail = it.Detail.Add(humanize.Time(info.Used), styled.Dim)
		items = append(items, it)
	}
	return items
}

// whereOpen describes the other process that owns a session. It returns "" if none does.
func whereOpen(info session.Info) string {
	switch {
	case info.Owner == "" || info.OwnedHere:
		return ""
	case info.Owner == session.Headless:
		return "in agent send"
	case info.Owner == session.Companion:
		return "run from a browser"
	default:
		return "in another terminal"
	}
}

func (l *sessionList) find(id string) (session.Info, bool) {
	if at := slices.IndexFunc(l.infos, func(info session.Info) bool { return info.ID == id }); at >= 0 {
		return l.infos[at], true
	}
	return session.Info{}, false
}

func (l *sessionList) enter(id string) {
	switch id {
	case l.Session.ID():
		l.Sheets.Close()
	case trashRow:
		p := &sheet.Picker{Name: "Trash", Empty: "The trash is empty.", Source: func() []list.Item { return l.rows(true) }}
		l.Sheets.Pick(l.searching(p, true), "Enter to restore", l.restore)
	default:
		l.open(id)
	}
}

func (l *sessionList) setTrashed(id string, trashed bool) func(context.Context) error {
	return func(ctx context.Context) error {
		return session.Do(ctx, l.Host.Session(id), session.Update{Trashed: &trashed})
	}
}

func (l *sessionList) restore(id string) {
	info, _ := l.find(id)
	l.change("Restoring the session", l.setTrashed(id, false), func() { l.Notices.Info("Restored “" + titleOf(info) + "”.") })
}

// trash moves a session to the trash. It asks first if the session is in use, because trashing stops its work.
func (l *sessionList) trash(id string) {
	info, found := l.find(id)
	if !found {
		return
	}
	note := "Moved “" + titleOf(info) + "” to the trash, the last row of /sessions."
	do := func() { l.change("Trashing the session", l.setTrashed(id, true), func() { l.Notices.Info(note) }) }
	var warning string
	switch {
	case id == l.Session.ID() && info.Provisional:
		l.Notices.Info("This session is empty, and goes by itself when you leave it.")
		return
	case id == l.Session.ID():
		warning, do = "It is the session on the screen, so a new one takes its place.", func() { l.switchTo(note, l.replaceShown) }
	case whereOpen(info) != "":
		warning = "It is " + whereOpen(info) + "."
	case l.working(l.Host.Session(id)):
		warning = "It is still working."
	default:
		do()
		return
	}
	l.Sheets.Confirm("Trash “"+titleOf(info)+"”?", styled.Paragraph(warning+" Any run or background job of it is stopped."),
		sheet.Choice{Name: "Move it to the trash", Do: do})
}

// working reports whether this process has a run or a job going on in a session.
func (l *sessionList) working(s session.Session) bool {
	// Trashing the session will report any error that these two meet.
	info, _ := session.Call(l.Scope.Context, s, session.Describe{})
	jobs, _ := session.Call(l.Scope.Context, s, session.ReadJobs{})
	return info.OwnedHere || slices.ContainsFunc(jobs, func(job session.Job) bool { return job.Running })
}

// replaceShown opens a new session, and trashes the one on the screen.
func (l *sessionList) replaceShown(ctx context.Context) (session.Held, error) {
	next, err := l.Host.Open(ctx, session.Open{})
	if err != nil {
		return nil, err
	}
	if err := l.setTrashed(l.Session.ID(), true)(ctx); err != nil {
		return nil, errors.Join(err, next.Release())
	}
	return next, nil
}
