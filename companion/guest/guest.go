// Package guest is the guest chat: the connector "web", through which people who are not at the terminal talk
// with the agent. Its listener has none of the owner's routes, so that it can stand behind a tunnel or a proxy.
//
// A route is a named chat from the config, such as "support". A browser has a cookie for each route. The cookie
// holds a token, which stands for a visit: the route and a visitor's ID. Those two name a conversation, which
// the host runs as a session.
//
// A visitor never reads that session. They replay a separate transcript of frames, which is kept in the guest
// file and has only messages, questions and answers. To keep the two in step, the host records in the visitor's
// session whatever another session sends the visitor, and the listener follows each open question in the
// session that asked it.
//
// The process that listens holds the guest file, and other processes reach the file through that process's
// socket. While no process listens, each opens the file for a moment.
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

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/store"
)

// Name is the name of the connector.
const Name = "web"

const (
	// lockTimeout is how long another process may hold the guest file without listening.
	lockTimeout   = 5 * time.Second
	sweepInterval = 10 * time.Minute
)

// Host runs the visitors' sessions. Each method reaches a session in whichever process owns it.
type Host interface {
	Session(id string) session.Session
	Receive(ctx context.Context, msg channel.Incoming) (messageID string, err error)
	AwaitQuestion(ctx context.Context, sessionID, questionID string, after uint64) error
	CatchUp(ctx context.Context, connector string, params map[string]map[string]string)
}

// Options configures a Chat.
type Options struct {
	Host     Host
	Store    *store.Store
	Settings config.GuestSettings
	Routes   map[string]config.Target
	// Socket starts serving other processes, if need be, and returns the socket's path.
	Socket func() (string, error)
	// Warn, if not nil, receives the errors whose details are hidden from visitors.
	Warn func(error)
}

// Chat is a workspace's guest chat, as one process sees it.
type Chat struct {
	options Options
	now     func() time.Time

	opening   sync.Mutex             // orders Listen and Close
	listening atomic.Pointer[server] // nil unless this process listens
}

// guestStore is the open guest file, with the locks and open questions of its conversations.
type guestStore struct {
	*Chat
	file  *store.Guests
	locks locks
	// questions is empty unless this process listens.
	questions openQuestions
	// address is the listener's host and port. It is empty unless this process listens.
	address string
}

// New returns a Chat. It opens no file and no port.
func New(options Options) *Chat { return &Chat{options: options, now: time.Now} }

// Listen locks the guest file, and serves the visitors' routes on loopback until Close.
func (c *Chat) Listen(port int) (address string, err error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	g, other, err := c.open(context.Background())
	if err != nil {
		return "", err
	}
	if g == nil {
		return "", session.Errorf(session.Conflict, "process %d already serves this workspace's guest chat, at http://%s: stop it, or leave out --guest-port",
			other.PID, other.Address)
	}
	listener, err := g.listen(port)
	if err != nil {
		return "", errors.Join(err, g.file.Close())
	}
	s := newServer(g)
	err = g.watchQuestions()
	c.listening.Store(s)
	if err := errors.Join(err, g.announce()); err != nil {
		return "", errors.Join(err, listener.Close(), c.listening.Swap(nil).close())
	}
	s.http.Serve(listener, s.routes())
	s.http.Go(g.sweep)
	s.http.Go(g.resume)
	return g.address, nil
}

func (g *guestStore) listen(port int) (net.Listener, error) {
	if err := g.file.Sweep(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", httpapi.Loopback(port))
	if err != nil {
		return nil, fmt.Errorf("the guest chat cannot open port %d, so choose another: %w", port, err)
	}
	g.address = listener.Addr().String()
	return listener, nil
}

// announce records this process as the listener, so that other processes can find its socket.
func (g *guestStore) announce() error {
	socket, err := g.options.Socket()
	if err != nil {
		return err
	}
	return g.file.Announce(store.Listener{PID: os.Getpid(), Address: g.address, Socket: socket})
}

// resume has the host finish the turns that the previous listener left. Sessions do not record a link's
// parameters, so each conversation gets the parameters of its latest visit.
func (g *guestStore) resume(ctx context.Context) {
	params, latest := map[string]map[string]string{}, map[string]time.Time{}
	err := g.file.View(func(tx *store.GuestTx) {
		for v, expires := range tx.Visits().All() {
			if expires.After(latest[v.Conversation()]) {
				params[v.Conversation()], latest[v.Conversation()] = v.Params, expires
			}
		}
	})
	g.warn(err)
	if err == nil {
		g.options.Host.CatchUp(ctx, Name, params)
	}
}

func (g *guestStore) sweep(ctx context.Context) {
	httpapi.Every(ctx, min(sweepInterval, g.options.Settings.PendingTTL), func() { g.warn(g.file.Sweep()) })
}

// open locks and opens the guest file. If a listening process holds it, open returns that listener instead.
func (c *Chat) open(ctx context.Context) (*guestStore, store.Listener, error) {
	for deadline := time.Now().Add(lockTimeout); ; {
		file, err := c.options.Store.OpenGuests(c.now)
		if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
			err = fmt.Errorf("%w: move it away to start with no visitors, and with every gate off", err)
		}
		if err == nil {
			return &guestStore{Chat: c, file: file}, store.Listener{}, nil
		} else if !errors.Is(err, store.ErrLocked) {
			return nil, store.Listener{}, err
		}
		if listener, found := c.options.Store.GuestListener(); found {
			return nil, listener, nil
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, store.Listener{}, session.Errorf(session.Busy, "another process holds the guest chat's file: try again")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// hasRoute reports whether the config has the route.
func (c *Chat) hasRoute(route string) bool {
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
	if s := c.listening.Swap(nil); s != nil {
		return s.close()
	}
	return nil
}
