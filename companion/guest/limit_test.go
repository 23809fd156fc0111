package guest

import (
	"net/netip"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model/modeltest"
)

func behindProxy(s *config.GuestSettings) {
	s.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("192.0.2.0/24")}
}

func oneRequest(s *config.GuestSettings) { s.RequestsPerMinute = 1 }

func TestRequestsAreLimitedAndAForwardedAddressCountsForNothing(t *testing.T) {
	r := start(t, modeltest.Script{}, oneRequest)
	b := r.visitor("support")
	r.equal(b.with("X-Forwarded-For", "203.0.113.9").rotate("").refused(429, "").Header.Get("Retry-After") != "", true)
	b.open("").is(429, "<html", "too many requests")
	r.pass(time.Minute)
	b.open("").is(200)
}

func TestATrustedProxySaysWhoTheClientIs(t *testing.T) {
	r := start(t, modeltest.Script{}, oneRequest, behindProxy)
	for _, same := range [][]string{
		{"203.0.113.1", "198.51.100.7, 203.0.113.1", "203.0.113.1, 192.0.2.5", "::ffff:203.0.113.1", "203.0.113.1:4711"},
		{"203.0.113.2"},
		{"2001:db8:0:1::1", "2001:db8:0:1:ffff::2"},
		{"2001:db8:0:2::1"},
		{"", "203.0.113.3, unknown"},
	} {
		status := 200
		for _, forwarded := range same {
			r.stranger("support", "X-Forwarded-For", forwarded).open("").is(status)
			status = 429
		}
	}
}

func TestTurnsAreLimitedByAddressAndARetryCostsNone(t *testing.T) {
	r := start(t, parrot(), behindProxy, func(s *config.GuestSettings) { s.TurnsPerMinute = 2 })
	b := r.visitor("support")
	for range 3 {
		b.sayOnce("one", "key-0001").is(200)
	}
	b.say("two").is(200)
	b.sayOnce("one", "key-0001").is(200)
	b.rotate("").is(200)
	wait, err := time.ParseDuration(b.say("three").refused(429, "").Header.Get("Retry-After") + "s")
	r.must(err)
	r.equal([]any{len(b.listen().backlog), wait <= 30*time.Second}, []any{0, true})
	b.with("X-Forwarded-For", "203.0.113.1").say("from elsewhere").is(200)
	r.pass(wait)
	b.say("three").is(200)
}

func TestALimitRemembersOnlySoManyClients(t *testing.T) {
	l, now := &limiter{perMinute: 1}, time.Now()
	address := netip.MustParseAddr("2001:db8::")
	for range 2 * maxClients {
		address = address.Next()
		if _, err := l.take(netip.PrefixFrom(address, 128), now); err != nil {
			t.Fatal(err)
		}
	}
	if len(l.clients.known) != maxClients {
		t.Fatalf("it remembers %d", len(l.clients.known))
	}
}
