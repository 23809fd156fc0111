package guest

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxClients is how many clients one limiter remembers, which bounds its memory.
const maxClients = 10_000

// clients hold a T for each client. The zero value is empty.
type clients[T any] struct {
	sync.Mutex
	known map[netip.Prefix]*T
}

// get returns a client's value, and creates it if need be. The caller holds the lock. When the map is full an
// arbitrary client is evicted, since refusing new ones would let someone with many addresses lock out all others.
func (c *clients[T]) get(client netip.Prefix, create func() *T) *T {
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
		c.known[client] = create()
	}
	return c.known[client]
}

// limiter is a token bucket for each client, of perMinute+extraBurst tokens. A perMinute of zero means no limit.
type limiter struct {
	perMinute, extraBurst int
	what                  string
	clients               clients[rate.Limiter]
}

// take spends one of the client's tokens, or returns a 429 refusal. refund gives the token back.
func (l *limiter) take(client netip.Prefix, now time.Time) (refund func(), err error) {
	if l.perMinute == 0 {
		return func() {}, nil
	}
	l.clients.Lock()
	defer l.clients.Unlock()
	taken := l.clients.get(client, func() *rate.Limiter {
		return rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute+l.extraBurst)
	}).ReserveN(now, 1)
	if wait := taken.DelayFrom(now); wait > 0 {
		taken.CancelAt(now)
		return nil, &refusal{status: http.StatusTooManyRequests, message: "there have been too many " + l.what + ": wait a moment", wait: wait}
	}
	return func() { taken.CancelAt(now) }, nil
}

// guessLimiter allows each client a number of wrong codes in a window, which starts with the first wrong code.
type guessLimiter struct {
	allowed int
	window  time.Duration
	clients clients[guessCount]
}

type guessCount struct {
	wrong int
	ends  time.Time
}

// try calls guess if the client has guesses left, and reports whether the guess was correct. Guesses run one at
// a time, so that concurrent requests cannot exceed the limit.
func (a *guessLimiter) try(client netip.Prefix, now time.Time, guess func() (correct bool)) bool {
	a.clients.Lock()
	defer a.clients.Unlock()
	t := a.clients.get(client, func() *guessCount { return &guessCount{} })
	if t.wrong == 0 || !now.Before(t.ends) {
		*t = guessCount{ends: now.Add(a.window)}
	}
	if t.wrong >= a.allowed {
		return false
	}
	correct := guess()
	if !correct {
		t.wrong++
	}
	return correct
}
