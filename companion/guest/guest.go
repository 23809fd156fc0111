// Package guest is the guest chat: the connector "web", through which people who
// are not at the terminal talk with the agent. Its listener has none of the
// owner's routes, so that it can stand behind a tunnel or a proxy.
//
// A browser has a cookie for each route. It holds a token, which stands for a visit:
// the route and a visitor's ID. Those two name a conversation, which the host runs
// as a session.
//
// What a visitor can replay is a transcript of its own in the guest file, with
// only messages, questions and answers, so nothing else of a session can reach them.
// Two things keep the transcript and the sessions in step. The host records in the
// visitor's session whatever another session sends them, and the listener follows
// each open question in the session that asked it.
//
// The process that listens holds the guest file, and others ask it through its
// socket. While none listens, each opens the file for a moment.
package guest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"agent/internal/config"
	"agent/internal/host"
	"agent/internal/wire"
	"agent/store"
)

// Name is the connector's.
const Name = "web"

const (
	// lockPatience is how long another process may hold the guest file without listening.
	lockPatience  = 5 * time.Second
	sweepInterval = 10 * time.Minute
)

// Options configures a Chat.
type Options struct {
	Host     *host.Host
	Store    *store.Store
	Settings config.GuestSettings
	Routes   map[string]config.Target
	// Socket starts serving other processes, if need be, and returns the socket's path.
	Socket func() (string, error)
	// Warn, if not nil, is told of the failures whose words are kept from a visitor.
	Warn func(error)
}

// Chat is a workspace's guest chat, as one process sees it.
type Chat struct {
	options Options
	now     func() time.Time

	opening sync.Mutex            // orders Listen and Close
	doors   atomic.Pointer[doors] // nil unless this process listens
}

// desk is the open guest file, and the conversations that are in use.
type desk struct {
	*Chat
	file  *store.Guests
	rooms rooms
	// questions has none unless this process listens.
	questions openQuestions
	// address is the listener's, if there is one.
	address string
}

// New touches nothing.
func New(options Options) *Chat { return &Chat{options: options, now: time.Now} }

// Listen takes the guest file, and serves the doors on loopback until Close.
func (c *Chat) Listen(port int) (address string, err error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	d, other, err := c.open(context.Background())
	if err != nil {
		return "", err
	}
	if d == nil {
		return "", wire.Errorf(wire.Conflict, "process %d already serves this workspace's guest chat, at http://%s: stop it, or leave out --guest-port",
			other.PID, other.Address)
	}
	listener, err := d.listen(port)
	if err != nil {
		return "", errors.Join(err, d.file.Close())
	}
	doors := newDoors(d)
	err = d.watchQuestions()
	c.doors.Store(doors)
	if err := errors.Join(err, d.announce()); err != nil {
		return "", errors.Join(err, listener.Close(), c.doors.Swap(nil).close())
	}
	doors.server.Serve(listener, doors.routes())
	doors.server.Go(d.sweep)
	doors.server.Go(d.resume)
	return d.address, nil
}

func (d *desk) listen(port int) (net.Listener, error) {
	if err := d.file.Sweep(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", wire.Loopback(port))
	if err != nil {
		return nil, fmt.Errorf("the guest chat cannot open port %d, so choose another: %w", port, err)
	}
	d.address = listener.Addr().String()
	return listener, nil
}

func (d *desk) announce() (err error) {
	listener := store.Listener{PID: os.Getpid(), Address: d.address}
	if d.options.Socket != nil {
		if listener.Socket, err = d.options.Socket(); err != nil {
			return err
		}
	}
	return d.file.Announce(listener)
}

// resume has the host finish what the last listener left. No session records a
// link's parameters, so each conversation gets those of its latest visit.
func (d *desk) resume(ctx context.Context) {
	params, latest := map[string]map[string]string{}, map[string]time.Time{}
	err := d.file.View(func(tx *store.GuestTx) {
		for v, expires := range tx.Visits().All() {
			if expires.After(latest[v.Conversation()]) {
				params[v.Conversation()], latest[v.Conversation()] = v.Params, expires
			}
		}
	})
	if d.warn(err); err == nil {
		d.options.Host.CatchUp(ctx, Name, params)
	}
}

func (d *desk) sweep(ctx context.Context) {
	for ticks := time.Tick(min(sweepInterval, d.options.Settings.PendingTTL)); ; {
		select {
		case <-ticks:
			d.warn(d.file.Sweep())
		case <-ctx.Done():
			return
		}
	}
}

// open takes the guest file or, if a listener has it, returns that instead.
func (c *Chat) open(ctx context.Context) (*desk, store.Listener, error) {
	for deadline := time.Now().Add(lockPatience); ; {
		file, err := c.options.Store.OpenGuests(c.now)
		if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
			err = fmt.Errorf("%w: move it away to start with no visitors, and with every gate off", err)
		}
		if err == nil {
			return &desk{Chat: c, file: file}, store.Listener{}, nil
		} else if !errors.Is(err, store.ErrLocked) {
			return nil, store.Listener{}, err
		}
		if listener, found := c.options.Store.GuestListener(); found {
			return nil, listener, nil
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, store.Listener{}, wire.Errorf(wire.Busy, "another process holds the guest chat's file: try again")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// routed reports whether the config has the route.
func (c *Chat) routed(route string) bool {
	_, found := c.options.Routes[route]
	return found
}

func (c *Chat) warn(err error) {
	if err != nil && c.options.Warn != nil {
		c.options.Warn(err)
	}
}

// Close ends every stream, and frees the port and the guest file.
func (c *Chat) Close() error {
	c.opening.Lock()
	defer c.opening.Unlock()
	if doors := c.doors.Swap(nil); doors != nil {
		return doors.close()
	}
	return nil
}
