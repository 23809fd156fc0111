package tui

import (
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/host"
	"agent/internal/tool"
	"agent/internal/wire"
	"agent/store"
	"agent/tui/styled"
)

// trashRow is the ID of the item that opens the trash.
const trashRow = "trash"

// sessionList is what /sessions and its trash show.
type sessionList struct {
	c *controller
	// infos are as of the last read. Only other processes count as their owners.
	infos []store.Info
}

func (c *controller) showSessions() {
	l := &sessionList{c: c}
	l.change("Listing the sessions", func(context.Context) error { return nil }, func() {
		c.pick(&picker{
			name: "Sessions", source: l.items,
			actions: []action{{tcell.KeyEnter, "Enter to open", l.open}, {tcell.KeyCtrlX, "Ctrl+X to trash", l.trash}},
		})
	})
}

// change does something to the sessions, and reads them again.
func (l *sessionList) change(doing string, do func(context.Context) error, then func()) {
	c := l.c
	c.await(doing, func(ctx context.Context) (func(), error) {
		if err := do(ctx); err != nil {
			return nil, err
		}
		infos, err := c.host.List()
		infos = slices.DeleteFunc(infos, func(info store.Info) bool { return info.Provisional && info.ID != c.session.ID() })
		for i, info := range infos {
			if c.host.Runs(info.ID) {
				infos[i].Owner = nil
			}
		}
		return func() {
			l.infos = infos
			then()
		}, err
	})
}

func (l *sessionList) items() []item {
	items := l.rows(false)
	if trashed := len(l.rows(true)); trashed > 0 {
		items = append(items, item{
			id: trashRow, name: "Trash", mark: styled.New("▸ ", styled.Dim), detail: styled.New(english.Plural(trashed, "session", "sessions"), styled.Dim),
		})
	}
	return items
}

func (l *sessionList) rows(trashed bool) (items []item) {
	unseen := l.c.host.Unseen()
	for _, info := range l.infos {
		if info.Trashed != trashed {
			continue
		}
		it := item{id: info.ID, name: titleOf(info), current: info.ID == l.c.session.ID()}
		if info.Connector != "" {
			it.detail = styled.New("visitor ("+inline(info.Connector)+") · ", styled.Magenta)
		}
		switch at := slices.IndexFunc(unseen, func(s host.Unseen) bool { return s.ID == info.ID }); {
		case info.Newer != "":
			it.detail = it.detail.Add("needs a newer agent · ", styled.Yellow)
		case info.Damage != "":
			it.detail = it.detail.Add("damaged · ", styled.Red)
		case at >= 0 && unseen[at].Waiting:
			it.detail, it.ticks = it.detail.Add("waiting for you · ", styled.Yellow), true
		case at >= 0:
			it.detail, it.ticks = it.detail.Add("working in the background · ", styled.Cyan), true
		case info.Owner != nil:
			it.detail = it.detail.Add(whereOpen(info.Owner)+" · ", styled.Yellow)
		}
		it.detail = it.detail.Add(humanize.Time(info.Used), styled.Dim)
		items = append(items, it)
	}
	return items
}

func whereOpen(owner *store.Owner) string {
	switch host.Kind(owner.Kind) {
	case host.Headless:
		return "in agent send"
	case host.Companion:
		return "run from a browser"
	default:
		return "in another terminal"
	}
}

func (l *sessionList) find(id string) (store.Info, bool) {
	if at := slices.IndexFunc(l.infos, func(info store.Info) bool { return info.ID == id }); at >= 0 {
		return l.infos[at], true
	}
	return store.Info{}, false
}

func (l *sessionList) open(id string) {
	switch c := l.c; id {
	case c.session.ID():
		c.closeSheet()
	case trashRow:
		c.pick(&picker{
			name: "Trash", empty: "The trash is empty.", source: func() []item { return l.rows(true) },
			actions: []action{{tcell.KeyEnter, "Enter to restore", l.restore}},
		})
	default:
		c.switchTo(func(ctx context.Context) (*host.Session, error) { return c.host.Claim(ctx, id) }, "")
	}
}

func (c *controller) setTrashed(id string, trashed bool) func(context.Context) error {
	return func(ctx context.Context) error { return c.host.Update(ctx, id, wire.Change{Trashed: &trashed}) }
}

func (l *sessionList) restore(id string) {
	info, _ := l.find(id)
	l.change("Restoring the session", l.c.setTrashed(id, false), func() {
		l.c.notices.say(styled.Dim, "Restored “"+titleOf(info)+"”.")
	})
}

// trash asks first where restoring would not bring everything back.
func (l *sessionList) trash(id string) {
	c := l.c
	info, found := l.find(id)
	if !found {
		return
	}
	note := "Moved “" + titleOf(info) + "” to the trash, the last row of /sessions."
	do := func() {
		l.change("Trashing the session", c.setTrashed(id, true), func() { c.notices.say(styled.Dim, note) })
	}
	var stake string
	switch {
	case id == c.session.ID() && info.Provisional:
		c.notices.say(styled.Dim, "This session is empty, and goes by itself when you leave it.")
		return
	case id == c.session.ID():
		stake, do = "It is the session on the screen, so a new one takes its place.", func() { c.trashShown(note) }
	case info.Owner != nil:
		stake = "It is " + whereOpen(info.Owner) + "."
	case c.host.Runs(id) || c.options.Jobs != nil && slices.ContainsFunc(c.options.Jobs.List(id), func(job tool.JobInfo) bool { return job.Running }):
		stake = "It is still working."
	default:
		do()
		return
	}
	c.confirm("Trash “"+titleOf(info)+"”?", paragraph(stake+" Any run or background job of it is stopped."), outcome{"Move it to the trash", do})
}

func (c *controller) trashShown(note string) {
	c.switchTo(func(ctx context.Context) (*host.Session, error) {
		session, err := c.host.Create(ctx)
		if err != nil {
			return nil, err
		}
		if err := c.setTrashed(c.session.ID(), true)(ctx); err != nil {
			return nil, errors.Join(err, session.Release())
		}
		return session, nil
	}, note)
}
