// Package guest is the guest chat: the connector "web", on a listener of its own.
package guest

import (
	"context"
	"errors"
	"net/http"
	"time"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/host"
	"agent/store"
)

// Name is the connector's.
const Name = "web"

// Options configures a Chat.
type Options struct {
	Host     *host.Host
	Store    *store.Store
	Settings config.GuestSettings
	Routes   map[string]config.Target
	// Socket starts serving other processes, if need be, and returns the socket's path.
	Socket func() (string, error)
}

// Chat is a workspace's guest chat, as one process sees it.
type Chat struct{ options Options }

// Gate is a route's entry gate.
type Gate struct {
	Enabled bool   `json:"enabled"`
	Codes   []Code `json:"codes"`
}

// Code describes an entry code, whose ID is its SHA-256.
type Code struct {
	ID      string     `json:"code_id"`
	Label   *string    `json:"label"`
	Created time.Time  `json:"created_at"`
	Expires *time.Time `json:"expires_at"`
}

// Minted is a new entry code, which cannot be read again.
type Minted struct {
	Code    string     `json:"code"`
	ID      string     `json:"code_id"`
	Expires *time.Time `json:"expires_at"`
}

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

// New touches nothing.
func New(options Options) *Chat { return &Chat{options} }

// Listen serves the doors on loopback.
func (c *Chat) Listen(port int) (address string, err error) { return "", errors.ErrUnsupported }

// Connector is nil unless a process is listening for the workspace.
func (c *Chat) Connector(context.Context) channel.Connector { return nil }

// OwnerRoutes adds the gate's routes.
func (c *Chat) OwnerRoutes(*http.ServeMux) {}

// PeerRoutes adds what other processes forward.
func (c *Chat) PeerRoutes(*http.ServeMux) {}

// Gate returns a route's gate.
func (c *Chat) Gate(ctx context.Context, route string) (Gate, error) {
	return Gate{}, errors.ErrUnsupported
}

// SetGate turns a route's gate on or off.
func (c *Chat) SetGate(ctx context.Context, route string, enabled bool) error {
	return errors.ErrUnsupported
}

// NewCode mints an entry code. Its label may be empty, and its expiry zero.
func (c *Chat) NewCode(ctx context.Context, route, label string, expires time.Time) (Minted, error) {
	return Minted{}, errors.ErrUnsupported
}

// RevokeCode deletes the entry code with that ID.
func (c *Chat) RevokeCode(ctx context.Context, route, id string) error { return errors.ErrUnsupported }

// Invite mints a pair code for a guest session's conversation or, for "", a new one.
func (c *Chat) Invite(ctx context.Context, route, sessionID string, expires time.Time) (Invitation, error) {
	return Invitation{}, errors.ErrUnsupported
}

// Close stops listening.
func (c *Chat) Close() error { return nil }
