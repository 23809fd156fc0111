package guest

import (
	"context"
	"crypto/rand"
	"errors"
	"math/big"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agent/internal/session"
	"agent/store"
)

// A pair code, such as LINK-A1B2C3D4, moves the browser that sends it into a given conversation.
const (
	pairPrefix   = "LINK-"
	pairLength   = 8
	pairAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// Invitation lets one browser into a conversation.
type Invitation struct {
	// Path is the link without its origin.
	Path string `json:"path"`
	// Address is that of the listener, or empty if there is none.
	Address string `json:"address"`
	// Code is the pair code, which can also be typed.
	Code string `json:"code"`
	// Recipient is the conversation, as ROUTE:VISITOR.
	Recipient string    `json:"recipient"`
	Expires   time.Time `json:"expires_at"`
}

type inviteRequest struct {
	store.Visit
	Expires time.Time
}

var inviteCall = remoteCall[inviteRequest, Invitation]{"invite", (*guestStore).invite}

// Invite creates a pair code for a guest session's conversation. With an empty sessionID the code leads to a
// new conversation, which the agent can write to at once. On a gated route the link also has an entry code that
// expires at the same time.
func (c *Chat) Invite(ctx context.Context, route, sessionID string, expires time.Time) (Invitation, error) {
	if !c.hasRoute(route) {
		return Invitation{}, session.Errorf(session.NotFound, "there is no route %.80q: add it under [guest.routes] in the config", route)
	}
	if !expires.After(c.now()) {
		return Invitation{}, session.Errorf(session.BadRequest, "an invitation must expire in the future")
	}
	guest := inviteRequest{store.Visit{Route: route, Visitor: random(visitorBytes)}, expires.UTC()}
	if sessionID != "" {
		info, err := c.options.Store.Info(sessionID)
		guest.Route, guest.Visitor, _ = Split(info.Conversation)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return Invitation{}, session.Errorf(session.NotFound, "%w", err)
		case err != nil:
			return Invitation{}, err
		case info.Connector != Name || sessionID != c.options.Store.ConversationID(Name, info.Conversation):
			return Invitation{}, session.Errorf(session.Conflict, "session %s is not a guest's in this workspace: leave out --session to start a conversation", sessionID)
		case guest.Route != route:
			return Invitation{}, session.Errorf(session.Conflict, "session %s belongs to the route %s: invite to that", sessionID, guest.Route)
		case info.Trashed:
			return Invitation{}, session.Errorf(session.Conflict, "session %s is in the trash: restore it first", sessionID)
		}
	}
	return inviteCall.run(ctx, c, guest)
}

func (g *guestStore) invite(guest inviteRequest) (Invitation, error) {
	code := newPairCode()
	query := url.Values{pairParam: {code}}
	err := g.changeGate(guest.Route, func(tx *store.GuestTx, gate *Gate) {
		tx.Pairs().Put(digest(code), guest.Visit, guest.Expires)
		extendConversation(tx, guest.Conversation(), guest.Expires)
		if gate.Enabled {
			query.Set(entryParam, addCode(tx, gate, Code{Label: new("invite " + guest.Conversation()), Expires: &guest.Expires}).Code)
		}
	})
	return Invitation{Path(guest.Route) + "?" + query.Encode(), g.address, code, guest.Conversation(), guest.Expires}, err
}

func newPairCode() string {
	code := []byte(pairPrefix)
	for range pairLength {
		at, _ := rand.Int(rand.Reader, big.NewInt(int64(len(pairAlphabet)))) // this reader never fails
		code = append(code, pairAlphabet[at.Int64()])
	}
	return string(code)
}

// isPairCode accepts either case, since people type codes.
func isPairCode(text string) bool {
	rest, ok := strings.CutPrefix(strings.ToUpper(text), pairPrefix)
	return ok && len(text) == len(pairPrefix)+pairLength && len(rest) == pairLength && strings.Trim(rest, pairAlphabet) == ""
}

// redeem moves a visit into a pair code's conversation, and ends its streams of the old conversation. With
// ifEmpty, a visit whose conversation has any frame stays there, and the code is not spent. A browser that has
// already used the code gets the same receipt again, since people return by the same link.
func (s *server) redeem(r *http.Request, v visit, code string, ifEmpty bool) (receipt, error) {
	defer s.locks.lock(v.Conversation())()
	retryKey := func(in *store.Visit) string { return digest(v.token + code + in.Conversation()) }
	var id string
	var replaces bool
	var err error
	accepted := s.guesses.try(s.client(r), s.now(), func() bool {
		err = s.renew(v, func(tx *store.GuestTx, stored *store.Visit) {
			id, _ = tx.Retries().Get(retryKey(stored))
			joined, live := tx.Pairs().Get(digest(code))
			if !live || joined.Route != v.Route {
				return
			}
			replaces = ifEmpty && joined.Visitor != stored.Visitor && hasFrames(tx, stored.Conversation())
			if !replaces {
				id, stored.Visitor = random(visitorBytes), joined.Visitor
				tx.Retries().Put(retryKey(stored), id, tx.Pairs().Expires(digest(code)))
				tx.Pairs().Delete(digest(code))
			}
		})
		return id != "" || replaces
	})
	switch {
	case err != nil:
		return receipt{}, err
	case !accepted:
		return receipt{}, errPair
	case replaces:
		return receipt{}, errPairReplaces
	}
	s.leave(r, v.Conversation())
	return receipt{id, true}, nil
}
