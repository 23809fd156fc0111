package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// GuestSettings are the guest chat's limits and appearance.
type GuestSettings struct {
	// URL is the public origin behind a tunnel or a proxy, and empty for none.
	URL          string
	PageTitle    string
	CookieSecure bool

	SessionTTL, PendingTTL, TranscriptTTL, Keepalive, EntryWindow time.Duration

	TranscriptMaxEntries, MaxBodyBytes, MaxAnswerRestores int
	MaxStreamsPerVisitor, MaxStreamsTotal, EntryAttempts  int
	// RequestsPerMinute and TurnsPerMinute limit each client, and are 0 for no limit.
	RequestsPerMinute, TurnsPerMinute int
	// TrustedProxies are the peers whose X-Forwarded-For says who the client is.
	TrustedProxies []netip.Prefix
}

type guestTable struct {
	Routes               map[string]Target `toml:"routes"`
	URL                  string            `toml:"url"`
	PageTitle            string            `toml:"page_title"`
	CookieSecure         *bool             `toml:"session_cookie_secure"`
	SessionTTL           *int              `toml:"session_ttl_seconds"`
	PendingTTL           *int              `toml:"session_pending_ttl_seconds"`
	TranscriptTTL        *int              `toml:"transcript_ttl_seconds"`
	TranscriptMaxEntries *int              `toml:"transcript_max_entries"`
	Keepalive            *int              `toml:"keepalive_seconds"`
	MaxBodyBytes         *int              `toml:"max_body_bytes"`
	MaxAnswerRestores    *int              `toml:"max_answer_restores"`
	MaxStreamsPerVisitor *int              `toml:"max_streams_per_visitor"`
	MaxStreamsTotal      *int              `toml:"max_streams_total"`
	EntryAttempts        *int              `toml:"entry_attempts_per_window"`
	EntryWindow          *int              `toml:"entry_throttle_window_seconds"`
	RequestsPerMinute    *int              `toml:"requests_per_minute"`
	TurnsPerMinute       *int              `toml:"turns_per_minute"`
	TrustedProxies       []string          `toml:"trusted_proxies"`
}

const (
	// maxNumber fits in a 32-bit int and, as a number of seconds, in a time.Duration.
	maxNumber   = 1_000_000_000
	wantOrigin  = "must be an http or https URL with no path, such as https://chat.example.com"
	wantProxies = `must hold IP addresses or ranges, such as "127.0.0.1" or "10.0.0.0/8"`
)

// guestNumber describes one integer key of a guestTable: its field, its minimum and its default.
type guestNumber struct {
	key             string
	value           **int
	least, fallback int
}

func (g *guestTable) numbers() []guestNumber {
	const month = 30 * maxSeconds
	return []guestNumber{
		{"session_ttl_seconds", &g.SessionTTL, 1, month},
		{"session_pending_ttl_seconds", &g.PendingTTL, 1, 600},
		{"transcript_ttl_seconds", &g.TranscriptTTL, 1, month},
		{"transcript_max_entries", &g.TranscriptMaxEntries, 1, 1000},
		{"keepalive_seconds", &g.Keepalive, 1, 15},
		{"max_body_bytes", &g.MaxBodyBytes, 1, 65536},
		{"max_answer_restores", &g.MaxAnswerRestores, 0, 5},
		{"max_streams_per_visitor", &g.MaxStreamsPerVisitor, 1, 4},
		{"max_streams_total", &g.MaxStreamsTotal, 1, 500},
		{"entry_attempts_per_window", &g.EntryAttempts, 1, 10},
		{"entry_throttle_window_seconds", &g.EntryWindow, 1, 300},
		{"requests_per_minute", &g.RequestsPerMinute, 0, 1200},
		{"turns_per_minute", &g.TurnsPerMinute, 0, 60},
	}
}

func (n guestNumber) want() string {
	return fmt.Sprintf("must be a whole number from %d to %d", n.least, maxNumber)
}

func (g guestTable) check() (key []string, problem string) {
	for _, n := range g.numbers() {
		if value := valueOr(*n.value, n.fallback); value < n.least || value > maxNumber {
			return []string{n.key}, n.want()
		}
	}
	if base, ok := baseURL(g.URL); g.URL != "" && (!ok || strings.Count(base, "/") > 2) {
		return []string{"url"}, wantOrigin
	}
	if _, ok := parseProxies(g.TrustedProxies); !ok {
		return []string{"trusted_proxies"}, wantProxies
	}
	return checkEach("routes", g.Routes, Target.check)
}

func (g guestTable) over(base guestTable) guestTable {
	under := base.numbers()
	for i, n := range g.numbers() {
		*n.value = cmp.Or(*n.value, *under[i].value)
	}
	g.Routes = union(base.Routes, g.Routes)
	g.URL, g.PageTitle = cmp.Or(g.URL, base.URL), cmp.Or(g.PageTitle, base.PageTitle)
	g.CookieSecure = cmp.Or(g.CookieSecure, base.CookieSecure)
	if g.TrustedProxies == nil {
		g.TrustedProxies = base.TrustedProxies
	}
	return g
}

// GuestSettings returns the [guest] keys, each overridden by its CHANNEL_WEB_ variable.
// If a variable cannot be used, the error names it, and the settings are those of the files alone.
func (c *Config) GuestSettings() (GuestSettings, error) {
	variables, err := c.guestVariables()
	if err != nil {
		variables = guestTable{}
	}
	g := variables.over(c.merged.Guest)
	for _, n := range g.numbers() {
		*n.value = new(valueOr(*n.value, n.fallback))
	}
	seconds := func(n *int) time.Duration { return time.Duration(*n) * time.Second }
	s := GuestSettings{
		PageTitle: cmp.Or(g.PageTitle, "Chat"), CookieSecure: valueOr(g.CookieSecure, true),
		SessionTTL: seconds(g.SessionTTL), PendingTTL: seconds(g.PendingTTL), TranscriptTTL: seconds(g.TranscriptTTL),
		Keepalive: seconds(g.Keepalive), EntryWindow: seconds(g.EntryWindow), EntryAttempts: *g.EntryAttempts,
		TranscriptMaxEntries: *g.TranscriptMaxEntries, MaxBodyBytes: *g.MaxBodyBytes, MaxAnswerRestores: *g.MaxAnswerRestores,
		MaxStreamsPerVisitor: *g.MaxStreamsPerVisitor, MaxStreamsTotal: *g.MaxStreamsTotal,
		RequestsPerMinute: *g.RequestsPerMinute, TurnsPerMinute: *g.TurnsPerMinute,
	}
	s.URL, _ = baseURL(g.URL)
	s.TrustedProxies, _ = parseProxies(g.TrustedProxies)
	return s, err
}

func guestVariable(key string) string { return "CHANNEL_WEB_" + strings.ToUpper(key) }

// guestVariables reads the environment as one more table.
func (c *Config) guestVariables() (guestTable, error) {
	env := func(key string) string { return c.env(guestVariable(key)) }
	wrong := func(key, problem string) error { return fmt.Errorf("%s %s", guestVariable(key), problem) }
	g := guestTable{URL: env("url"), PageTitle: env("page_title")}
	for _, n := range g.numbers() {
		if text := env(n.key); text != "" {
			value, err := strconv.Atoi(text)
			if err != nil {
				return g, wrong(n.key, n.want())
			}
			*n.value = &value
		}
	}
	switch strings.ToLower(env("session_cookie_secure")) {
	case "":
	case "true", "1", "yes", "on":
		g.CookieSecure = new(true)
	case "false", "0", "no", "off":
		g.CookieSecure = new(false)
	default:
		return g, wrong("session_cookie_secure", "must be true or false")
	}
	if list := env("trusted_proxies"); list != "" { // The list is separated by commas, or is a TOML array.
		g.TrustedProxies = strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(`, "[]`, r) })
	}
	if key, problem := g.check(); problem != "" {
		return g, wrong(key[0], problem)
	}
	return g, nil
}

func parseProxies(list []string) (proxies []netip.Prefix, ok bool) {
	for _, text := range list {
		prefix, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, false
		}
		proxies = append(proxies, prefix.Masked())
	}
	return proxies, true
}
