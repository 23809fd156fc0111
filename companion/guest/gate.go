package guest

import (
	"context"
	"net/http"
	"slices"
	"time"

	"agent/internal/wire"
	"agent/store"
)

const gateBody = 16 << 10

type (
	// Gate is a route's entry gate, with the codes that are live.
	Gate = store.Gate
	// Code describes an entry code, whose ID is its SHA-256.
	Code = store.EntryCode
)

// Minted is a new entry code, which cannot be read again.
type Minted struct {
	Code    string     `json:"code"`
	ID      string     `json:"code_id"`
	Expires *time.Time `json:"expires_at"`
}

// Path is the link that enters the route with the code, without its origin.
func (m Minted) Path(route string) string { return Path(route) + "?" + entryParam + "=" + m.Code }

// gateChange is a request about a route's gate, of which each errand reads its part.
type gateChange struct {
	Route   string
	Enabled bool
	Code    Code
}

var (
	readingGate = errand[string, Gate]{"gate", (*desk).gate}
	settingGate = errand[gateChange, none]{"set-gate", (*desk).setGate}
	minting     = errand[gateChange, Minted]{"mint", (*desk).newCode}
	revoking    = errand[gateChange, none]{"revoke", (*desk).revokeCode}
)

// Gate returns a route's gate.
func (c *Chat) Gate(ctx context.Context, route string) (Gate, error) {
	return readingGate.run(ctx, c, route)
}

// SetGate turns a route's gate on or off. Visitors who have entered stay.
func (c *Chat) SetGate(ctx context.Context, route string, enabled bool) error {
	_, err := settingGate.run(ctx, c, gateChange{Route: route, Enabled: enabled})
	return err
}

// NewCode mints an entry code. Its label may be empty, and its expiry zero.
func (c *Chat) NewCode(ctx context.Context, route, label string, expires time.Time) (Minted, error) {
	var code Code
	if label != "" {
		code.Label = &label
	}
	if !expires.IsZero() {
		if !expires.After(c.now()) {
			return Minted{}, wire.Errorf(wire.BadRequest, "a code must expire in the future")
		}
		code.Expires = new(expires.UTC())
	}
	return minting.run(ctx, c, gateChange{Route: route, Code: code})
}

// RevokeCode deletes the entry code with that ID. Visitors who entered with it stay.
func (c *Chat) RevokeCode(ctx context.Context, route, id string) error {
	_, err := revoking.run(ctx, c, gateChange{Route: route, Code: Code{ID: id}})
	return err
}

// OwnerRoutes adds the routes that manage gates. The caller guards them.
func (c *Chat) OwnerRoutes(mux *http.ServeMux) {
	const path = basePath + "/gates/{identity}"
	type toggle struct {
		Enabled *bool `json:"enabled"`
	}
	type wanted struct {
		Label   string    `json:"label"`
		Expires time.Time `json:"expires_at"`
	}
	mux.Handle("GET "+path, ownerRoute(gateBody, func(r *http.Request, _ none) (any, error) {
		return c.Gate(r.Context(), r.PathValue("identity"))
	}))
	mux.Handle("PUT "+path, ownerRoute(gateBody, func(r *http.Request, body toggle) (any, error) {
		if body.Enabled == nil {
			return nil, wire.Errorf(wire.BadRequest, "enabled must be true or false")
		}
		return body, c.SetGate(r.Context(), r.PathValue("identity"), *body.Enabled)
	}))
	mux.Handle("POST "+path+"/codes", ownerRoute(gateBody, func(r *http.Request, body wanted) (any, error) {
		return c.NewCode(r.Context(), r.PathValue("identity"), body.Label, body.Expires)
	}))
	mux.Handle("DELETE "+path+"/codes/{id}", ownerRoute(gateBody, func(r *http.Request, _ none) (any, error) {
		return map[string]string{"status": "revoked"}, c.RevokeCode(r.Context(), r.PathValue("identity"), r.PathValue("id"))
	}))
}

// liveGate leaves out the codes that have expired, so the next change deletes them.
func liveGate(tx *store.GuestTx, route string) Gate {
	gate, _ := tx.Gates().Get(route)
	gate.Codes = slices.DeleteFunc(append([]Code{}, gate.Codes...), func(c Code) bool { return c.Expires != nil && !tx.Now.Before(*c.Expires) })
	return gate
}

func (d *desk) gate(route string) (gate Gate, err error) {
	err = d.file.View(func(tx *store.GuestTx) { gate = liveGate(tx, route) })
	return gate, err
}

func (d *desk) changeGate(route string, change func(*store.GuestTx, *Gate)) error {
	if !usable(route) {
		return wire.Errorf(wire.BadRequest, "%v", errIdentity)
	}
	return d.file.Update(func(tx *store.GuestTx) {
		gate := liveGate(tx, route)
		change(tx, &gate)
		tx.Gates().Put(route, gate, time.Time{})
	})
}

func (d *desk) setGate(c gateChange) (none, error) {
	return none{}, d.changeGate(c.Route, func(_ *store.GuestTx, gate *Gate) { gate.Enabled = c.Enabled })
}

func (d *desk) newCode(c gateChange) (minted Minted, err error) {
	err = d.changeGate(c.Route, func(tx *store.GuestTx, gate *Gate) { minted = addCode(tx, gate, c.Code) })
	return minted, err
}

func addCode(tx *store.GuestTx, gate *Gate, code Code) Minted {
	secret := random(entryCodeBytes)
	code.ID, code.Created = digest(secret), tx.Now
	gate.Codes = append(gate.Codes, code)
	return Minted{secret, code.ID, code.Expires}
}

func (d *desk) revokeCode(c gateChange) (none, error) {
	var at int
	err := d.changeGate(c.Route, func(_ *store.GuestTx, gate *Gate) {
		if at = indexOf(*gate, c.Code.ID); at >= 0 {
			gate.Codes = slices.Delete(gate.Codes, at, at+1)
		}
	})
	if err == nil && at < 0 {
		err = wire.Errorf(wire.NotFound, "%s has no code %.80q: `agent guest code list` shows the IDs", c.Route, c.Code.ID)
	}
	return none{}, err
}

func indexOf(gate Gate, id string) int {
	return slices.IndexFunc(gate.Codes, func(c Code) bool { return c.ID == id })
}

// admit refuses a newcomer to a gated route in one way, whatever is wrong with their code.
// Coming with no code is not counted as a guess.
func (d *doors) admit(r *http.Request, route, code string) error {
	gate, err := d.gate(route)
	if err != nil || !gate.Enabled {
		return err
	}
	if code == "" || !d.guesses.try(d.client(r), d.now(), func() bool { return indexOf(gate, digest(code)) >= 0 }) {
		return errEntry
	}
	return nil
}
