package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agent/internal/host"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
	"agent/tui/styled"
)

// shelf is the part of a Host that has the workspace's sessions.
type shelf interface {
	List() ([]store.Info, error)
	Info(id string) (store.Info, error)
	// Create, Claim and Fork give a session to Release.
	Create(ctx context.Context) (*host.Session, error)
	Claim(ctx context.Context, id string) (*host.Session, error)
	Fork(ctx context.Context, id string) (*host.Session, error)
	Backlog(ctx context.Context, id string) ([]transcript.Event, error)
	Span(ctx context.Context, id string, before uint64, entries int) (transcript.Span, error)
	Spending(ctx context.Context, id string, through uint64) (store.Spending, error)
	Update(ctx context.Context, id string, change wire.Change) error
	// Runs and Unseen do not wait for the disk.
	Runs(id string) bool
	Unseen() []host.Unseen
}

func (c *controller) sessionCommands() []command {
	return []command{
		{"new", "", "start a new session; this one is kept", simply(func() { c.switchTo(c.host.Create, "") })},
		{"sessions", "", "open, trash or restore a session", simply(c.showSessions)},
		{"rename", "[TITLE]", "change this session's title", c.rename},
		{"fork", "", "continue in a copy of this session", c.forkShown},
	}
}

func titleOf(info store.Info) string { return inline(cmp.Or(info.Title, "(untitled)")) }

// rename without a title offers the present one to edit.
func (c *controller) rename(title string) error {
	if title == "" {
		c.setDraft("/rename " + c.session.Info().Title)
		c.notices.say(styled.Dim, "Edit the title, and press Enter.")
		return nil
	}
	if err := c.host.Update(c.ctx, c.session.ID(), wire.Change{Title: &title}); err != nil {
		return err
	}
	c.notices.say(styled.Dim, "Renamed to “"+titleOf(c.session.Info())+"”.")
	return nil
}

func (c *controller) forkShown(string) error {
	info := c.session.Info()
	if info.LastSeq == 0 {
		return errors.New("this session is empty, so there is nothing to fork")
	}
	c.fork(info)
	return nil
}

func (c *controller) fork(info store.Info) {
	c.switchTo(func(ctx context.Context) (*host.Session, error) { return c.host.Fork(ctx, info.ID) },
		"This is a fork of “"+titleOf(info)+"”. Both work on the same files.")
}

// switchTo shows the session that claim gives. If that fails, all stays as it is;
// if another process has the session, a fork is offered.
func (c *controller) switchTo(claim func(context.Context) (*host.Session, error), note string) {
	if c.compaction != nil {
		c.notices.say(styled.Yellow, "This session is being compacted: wait for that, or cancel it with Esc.")
		return
	}
	c.await("Opening the session", func(ctx context.Context) (func(), error) {
		session, err := claim(ctx)
		if owned, ok := errors.AsType[*host.OwnedError](err); ok {
			return c.forkOffer(owned)
		} else if err != nil {
			return nil, err
		}
		// Damage that the new controller met would end the program.
		if _, err := c.host.Backlog(c.ctx, session.ID()); err != nil {
			return nil, errors.Join(err, session.Release())
		}
		return func() { c.handOver(session, note) }, nil
	})
}

func (c *controller) forkOffer(owned *host.OwnedError) (func(), error) {
	info, err := c.host.Info(owned.ID)
	return func() {
		c.confirm(titleOf(info), paragraph(fmt.Sprintf("The %v. A fork has its conversation so far, and leaves it alone.", owned)),
			outcome{"Continue in a fork", func() { c.fork(info) }})
	}, err
}

// handOver gives the screen to a controller for session, with what belongs to the terminal.
func (c *controller) handOver(session *host.Session, note string) {
	c.leave()
	left, err := c.session.Info(), c.session.Release()

	o := c.options
	o.Session, o.Prompt, o.Notes = session, "", nil
	next := newController(o, c.loop, c.term)
	next.arming, next.serverStatus, next.promptProblems = c.arming, c.serverStatus, c.promptProblems
	var notes []string
	if note != "" {
		notes = append(notes, note)
	}
	if c.fold.Running && !left.Trashed {
		notes = append(notes, "“"+titleOf(left)+"” goes on in the background: see /sessions.")
	}
	if session.Info().LastSeq == 0 && c.differsFrom(session) {
		notes = append(notes, "This session starts with the default mode, model and profile.")
	}
	next.notices.say(styled.Dim, notes...)
	next.notices.report(err)
	if c.loop.handler = next; o.Switched != nil {
		o.Switched(session)
	}
	next.follow()
}
