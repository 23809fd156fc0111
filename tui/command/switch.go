package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agent/internal/session"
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
		s.Sheets.Confirm(titleOf(info), styled.Paragraph(fmt.Sprintf("The %v. A fork has its conversation so far, and leaves it alone.", owned)),
			sheet.Choice{Name: "Continue in a fork", Do: func() { s.fork(info) }})
	}, err
}

// leaveFor releases the session on the screen, and asks for next to be shown.
func (s switcher) leaveFor(next session.Held, note string) {
	s.Scope.Close()
	left, err := s.Session.Info(), s.Session.Release()
	var notes []string
	if note != "" {
		notes = append(notes, note)
	}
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
