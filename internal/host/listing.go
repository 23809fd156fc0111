package host

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/wire"
	"agent/store"
)

func init() {
	handleUnopened(reference.describe)
	handleUnopened(reference.checkVisible)
}

// Sessions implements session.Host.
func (h *Host) Sessions() ([]session.Info, error) {
	infos, err := h.list(h.store())
	return h.withWorktreeSessions(infos), err
}

func (h *Host) list(st *store.Store) ([]session.Info, error) {
	infos, err := st.List()
	listed := make([]session.Info, 0, len(infos))
	place, _ := h.placeOf(st.Workspace())
	for _, info := range infos {
		// A provisional session with no owner is an empty session that a crash left behind.
		if info := withoutDeadOwner(info); !info.Provisional || info.Owner != nil {
			_, ownedHere := h.ownedInfo(info.ID)
			public := publicInfo(info, ownedHere)
			public.Worktree = place.Name
			listed = append(listed, public)
		}
	}
	return listed, err
}

// storedInfo reads the sidecar of a session of any workspace.
func (h *Host) storedInfo(id string) (store.Info, error) {
	info, err := h.store().Info(id)
	return withoutDeadOwner(info), err
}

func withoutDeadOwner(info store.Info) store.Info {
	if info.Owner != nil && !wire.Listening(info.Owner.Socket) {
		info.Owner = nil
	}
	return info
}

// ownedInfo describes a session from memory, if this process owns it.
func (h *Host) ownedInfo(id string) (info store.Info, owned bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[id]; s != nil {
		info = s.info()
	}
	return info, info.Owner != nil
}

func publicInfo(info store.Info, ownedHere bool) session.Info {
	public := session.Info{
		ID: info.ID, Title: info.Title, Created: info.Created, Used: info.Used, Size: info.Size, Trashed: info.Trashed,
		Damage: info.Damage, Newer: info.Newer, Connector: info.Connector, Conversation: info.Conversation,
		Workspace: info.Workspace, LastSeq: info.LastSeq, Provisional: info.Provisional,
		Scripted: info.Scripted, Attended: info.LastAttended(), OwnedHere: ownedHere,
	}
	if info.Owner != nil {
		public.Owner = session.Kind(info.Owner.Kind)
	}
	return public
}

func (r reference) describe(context.Context, session.Describe) (session.Info, error) {
	if info, owned := r.host.ownedInfo(r.id); owned {
		return publicInfo(info, true), nil
	}
	info, err := r.host.storedInfo(r.id)
	return publicInfo(info, false), err
}

func (r reference) checkVisible(ctx context.Context, _ session.CheckVisible) (session.None, error) {
	var info store.Info
	err := r.host.route(ctx, r.id, func(s *openSession) error {
		info = s.info()
		return nil
	}, func(wire.Client) (err error) {
		info, err = r.host.store().Info(r.id)
		return err
	})
	if info.Trashed {
		err = inTrash(r.id)
	}
	return session.None{}, err
}

// Latest returns the user's most recently used session, if there is one.
func (h *Host) Latest() (session.Info, bool, error) { return h.latest(continuable) }

// LatestInTerminal returns the most recently used of the sessions that TUIs show.
func (h *Host) LatestInTerminal() (session.Info, bool, error) { return h.latest(shownInTerminal) }

func (h *Host) latest(wanted func(session.Info) bool) (session.Info, bool, error) {
	infos, err := h.Sessions()
	info, found := firstOwn(infos, wanted)
	return info, found, err
}

// LatestAttended returns the session that a person used most recently, or else the one that Latest returns.
func (h *Host) LatestAttended() (session.Info, bool, error) {
	infos, err := h.Sessions()
	info, found := latestAttended(infos)
	return info, found, err
}

func latestAttended(infos []session.Info) (session.Info, bool) {
	slices.SortStableFunc(infos, func(a, b session.Info) int {
		return cmp.Or(b.Attended.Compare(a.Attended), b.Used.Compare(a.Used))
	})
	return firstOwn(infos, continuable)
}

func continuable(info session.Info) bool { return !info.Provisional || shownInTerminal(info) }

func shownInTerminal(info session.Info) bool { return info.Owner == session.Terminal }

// firstOwn returns the first wanted session that is the user's own and is not in the trash.
func firstOwn(infos []session.Info, wanted func(session.Info) bool) (session.Info, bool) {
	for _, info := range infos {
		if !info.Trashed && info.Connector == "" && wanted(info) {
			return info, true
		}
	}
	return session.Info{}, false
}

// Invite asks a running TUI to serve the companion: the TUI that shows the invite's
// session, or else the one used last. served is false if no TUI answers.
func (h *Host) Invite(ctx context.Context, invite httpapi.Invite) (links httpapi.Links, served bool, err error) {
	terminal, _ := h.storedInfo(invite.Session)
	if !ownerIsTerminal(terminal) {
		latest, _, err := h.LatestInTerminal()
		terminal, _ = h.storedInfo(latest.ID)
		if err != nil || terminal.Owner == nil {
			return links, false, err
		}
	}
	invite.Session = cmp.Or(invite.Session, terminal.ID)
	err = wire.Client(terminal.Owner.Socket).Call(ctx, http.MethodPost, httpapi.InvitePath, invite, &links)
	if errors.Is(err, wire.ErrUnreachable) {
		return links, false, nil
	}
	return links, err == nil, err
}
