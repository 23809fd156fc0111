package guest

import (
	"context"
	"net/http"
	"slices"
	"time"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/store"
)

type (
	// Gate says whether a route needs an entry code, and lists the codes that have not expired.
	Gate = store.Gate
	// Code describes an entry code, whose ID is its SHA-256.
	Code = store.EntryCode
)

// Minted is a new entry code. Only its hash is stored, so the code is shown just once.
type Minted struct {
	Code    string     `json:"code"`
	ID      string     `json:"code_id"`
	Expires *time.Time `json:"expires_at"`
}

// Path returns the path and query of a link that enters the route with this code.
func (m Minted) Path(route string) string { return Path(route) + "?" + entryParam + "=" + m.Code }

// gateChange is the input of the calls that change a gate. Each call reads Route and one other field.
type gateChange struct {
	Route   string
	Enabled bool
	Code    Code
}

var (
	gateCall       = remoteCall[string, Gate]{"gate", (*guestStore).gate}
	setGateCall    = remoteCall[gateChange, none]{"set-gate", (*guestStore).setGate}
	newCodeCall    = remoteCall[gateChange, Minted]{"mint", (*guestStore).newCode}
	revokeCodeCall = remoteCall[gateChange, none]{"revoke", (*guestStore).revokeCode}
)

// Gate returns a route's gate.
func (c *Chat) Gate(ctx context.Context, route string) (Gate, error) {
	return gateCall.run(ctx, c, route)
}

// SetGate turns a route's gate on or off. Visitors who have entered stay.
func (c *Chat) SetGate(ctx context.Context, route string, enabled bool) error {
	_, err := setGateCall.run(ctx, c, gateChange{Route: route, Enabled: enabled})
	return err
}

// NewCode creates an entry code. The label may be empty, and a zero expiry means never.
func (c *Chat) NewCode(ctx context.Context, route, label string, expires time.Time) (Minted, error) {
	var code Code
	if label != "" {
		code.Label = &label
	}
	if !expires.IsZero() {
		if !expires.After(c.now()) {
			return Minted{}, session.Errorf(session.BadRequest, "a code must expire in the future")
		}
		code.Expires = new(expires.UTC())
	}
	return newCodeCall.run(ctx, c, gateChange{Route: route, Code: code})
}

// RevokeCode deletes the entry code with that ID. Visitors who entered with it stay.
func (c *Chat) RevokeCode(ctx context.Context, route, id string) error {
	_, err := revokeCodeCall.run(ctx, c, gateChange{Route: route, Code: Code{ID: id}})
	return err
}

// OwnerRoutes adds the HTTP routes that manage gates. The caller must authenticate their requests.
func (c *Chat) OwnerRoutes(mux *http.ServeMux) {
	const path = basePath + "/gates/{identity}"
	type toggle struct {
		Enabled *bool `json:"enabled"`
	}
	type codeRequest struct {
		Label   string    `json:"label"`
		Expires time.Time `json:"expires_at"`
	}
	mux.Handle("GET "+path, httpapi.Route(httpapi.SmallBody, func(r *http.Request, _ none) (any, error) {
		return c.Gate(r.Context(), r.PathValue("identity"))
	}))
	mux.Handle("PUT "+path, httpapi.Route(httpapi.SmallBody, func(r *http.Request, body toggle) (any, error) {
		if body.Enabled == nil {
			return nil, session.Errorf(session.BadRequest, "enabled must be true or false")
		}
		return body, c.SetGate(r.Context(), r.PathValue("identity"), *body.Enabled)
	}))
	mux.Handle("POST "+path+"/codes", httpapi.Route(httpapi.SmallBody, func(r *http.Request, body codeRequest) (any, error) {
		return c.NewCode(r.Context(), r.PathValue("identity"), body.Label, body.Expires)
	}))
	mux.Handle("DELETE "+path+"/codes/{id}", httpapi.Route(httpapi.SmallBody, func(r *http.Request, _ none) (any, error) {
		return map[string]string{"status": "revoked"}, c.RevokeCode(r.Context(), r.PathValue("identity"), r.PathValue("id"))
	}))
}

// liveGate returns a route's gate without its expired codes, so the next change to the gate deletes them.
func liveGate(tx *store.GuestTx, route string) Gate {
	gate, _ := tx.Gates().Get(route)
	gate.Codes = slices.DeleteFunc(append([]Code{}, gate.Codes...), func(c Code) bool { return c.Expires != nil && !tx.Now.Before(*c.Expires) })
	return gate
}

func (g *guestStore) gate(route string) (gate Gate, err error) {
	err = g.file.View(func(tx *store.GuestTx) { gate = liveGate(tx, route) })
	return gate, err
}

func (g *guestStore) changeGate(route string, change func(*store.GuestTx, *Gate)) error {
	if !validRouteName(route) {
		return session.Errorf(session.BadRequest, "%v", errIdentity)
	}
	return g.file.Update(func(tx *store.GuestTx) {
		gate := liveGate(tx, route)
		change(tx, &gate)
		tx.Gates().Put(route, gate, time.Time{})
	})
}

func (g *guestStore) setGate(c gateChange) (none, error) {
	return none{}, g.changeGate(c.Route, func(_ *store.GuestTx, gate *Gate) { gate.Enabled = c.Enabled })
}

func (g *guestStore) newCode(c gateChange) (minted Minted, err error) {
	err = g.changeGate(c.Route, func(tx *store.GuestTx, gate *Gate) { minted = addCode(tx, gate, c.Code) })
	return minted, err
}

func addCode(tx *store.GuestTx, gate *Gate, code Code) Minted {
	secret := random(entryCodeBytes)
	code.ID, code.Created = digest(secret), tx.Now
	gate.Codes = append(gate.Codes, code)
	return Minted{secret, code.ID, code.Expires}
}

func (g *guestStore) revokeCode(c gateChange) (none, error) {
	var found bool
	err := g.changeGate(c.Route, func(_ *store.GuestTx, gate *Gate) {
		found = slices.ContainsFunc(gate.Codes, hasID(c.Code.ID))
		gate.Codes = slices.DeleteFunc(gate.Codes, hasID(c.Code.ID))
	})
	if err == nil && !found {
		err = session.Errorf(session.NotFound, "%s has no code %.80q: `agent guest code list` shows the IDs", c.Route, c.Code.ID)
	}
	return none{}, err
}

func hasID(id string) func(Code) bool { return func(c Code) bool { return c.ID == id } }

// checkEntryCode refuses a new visitor to a gated route unless their code is valid. The error is the same
// whatever is wrong with the code. A missing code does not count as a guess.
func (s *server) checkEntryCode(r *http.Request, route, code string) error {
	gate, err := s.gate(route)
	if err != nil || !gate.Enabled {
		return err
	}
	if code == "" || !s.guesses.try(s.client(r), s.now(), func() bool { return slices.ContainsFunc(gate.Codes, hasID(digest(code))) }) {
		return errEntry
	}
	return nil
}
