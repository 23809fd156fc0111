package host

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"agent/internal/httpapi"
	"agent/internal/wire"
)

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
