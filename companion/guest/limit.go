package guest

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxClients bounds the memory of a limit.
const maxClients = 10_000

// clients hold a T for each client. The zero value is empty.
type clients[T any] struct {
	sync.Mutex
	known map[netip.Prefix]*T
}

// of is called with the lock held. When there is no room, any one client is
// forgotten: refusing newcomers would let one with many addresses shut out all others.
func (c *clients[T]) of(client netip.Prefix, fresh func() *T) *T {
	if c.known == nil {
		c.known = map[netip.Prefix]*T{}
	}
	if c.known[client] == nil {
		for other := range c.known {
			if len(c.known) < maxClients {
				break
			}
			delete(c.known, other)
		}
		c.known[client] = fresh()
	}
	return c.known[client]
}

// limiter lets each client spend a minute's allowance, and spare more, at once.
// An allowance of zero is no limit.
type limiter struct {
	perMinute, spare int
	what             string
	clients          clients[rate.Limiter]
}

// take spends one, which refund gives back.
func (l *limiter) take(client netip.Prefix, now time.Time) (refund func(), err error) {
	if l.perMinute == 0 {
		return func() {}, nil
	}
	l.clients.Lock()
	defer l.clients.Unlock()
	taken := l.clients.of(client, func() *rate.Limiter {
		return rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute+l.spare)
	}).ReserveN(now, 1)
	if wait := taken.DelayFrom(now); wait > 0 {
		taken.CancelAt(now)
		return nil, &refusal{status: http.StatusTooManyRequests, message: "there have been too many " + l.what + ": wait a moment", wait: wait}
	}
	return func() { taken.CancelAt(now) }, nil
}

// attempts allow each client so many wrong codes in a window, which starts with the first.
type attempts struct {
	allowed int
	window  time.Duration
	clients clients[tally]
}

type tally struct {
	wrong int
	ends  time.Time
}

// try reports whether the client may still guess, and guessed right. Guesses
// run one at a time, so that many at once get no more than their share.
func (a *attempts) try(client netip.Prefix, now time.Time, guess func() (right bool)) bool {
	a.clients.Lock()
	defer a.clients.Unlock()
	t := a.clients.of(client, func() *tally { return &tally{} })
	if t.wrong == 0 || !now.Before(t.ends) {
		*t = tally{ends: now.Add(a.window)}
	}
	if t.wrong >= a.allowed {
		return false
	}
	right := guess()
	if !right {
		t.wrong++
	}
	return right
}
