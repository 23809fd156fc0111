package config

import (
	"net/netip"
	"slices"
	"testing"
	"time"
)

func guestSettings(t *testing.T, c *Config) GuestSettings {
	t.Helper()
	s, err := c.GuestSettings()
	must(t, err)
	return s
}

func TestGuestSettingsComeFromVariablesThenFilesThenDefaults(t *testing.T) {
	const month = 30 * 24 * time.Hour
	want := GuestSettings{
		PageTitle: "Chat", CookieSecure: true, SessionTTL: month, PendingTTL: 10 * time.Minute, TranscriptTTL: month,
		Keepalive: 15 * time.Second, EntryWindow: 5 * time.Minute, TranscriptMaxEntries: 1000, MaxBodyBytes: 65536, MaxAnswerRestores: 5,
		MaxStreamsPerVisitor: 4, MaxStreamsTotal: 500, EntryAttempts: 10, RequestsPerMinute: 1200, TurnsPerMinute: 60,
	}
	same(t, guestSettings(t, mustLoad(t, "", nil)), want)

	p := newPlace(t,
		"[guest]\nurl = 'https://chat.test/'\npage_title = 'Mine'\nturns_per_minute = 5\nmax_streams_total = 7\nkeepalive_seconds = 1\ntrusted_proxies = ['::1']",
		"[guest]\nturns_per_minute = 0\nmax_streams_total = 8\nsession_cookie_secure = true",
		env{
			"CHANNEL_WEB_MAX_STREAMS_TOTAL": " 9\r", "CHANNEL_WEB_SESSION_COOKIE_SECURE": "False",
			"CHANNEL_WEB_TRUSTED_PROXIES": "127.0.0.1, 10.1.2.3/8",
		})
	want.URL, want.PageTitle, want.Keepalive, want.TurnsPerMinute = "https://chat.test", "Mine", time.Second, 0
	want.MaxStreamsTotal, want.CookieSecure = 9, false
	want.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("10.0.0.0/8")}
	same(t, guestSettings(t, p.trusted()), want)
}

func TestABadGuestVariableIsNamed(t *testing.T) {
	for name, value := range map[string]string{
		"CHANNEL_WEB_MAX_BODY_BYTES": "64k", "CHANNEL_WEB_KEEPALIVE_SECONDS": "0", "CHANNEL_WEB_TURNS_PER_MINUTE": "-1",
		"CHANNEL_WEB_SESSION_TTL_SECONDS": "99999999999", "CHANNEL_WEB_SESSION_COOKIE_SECURE": "maybe",
		"CHANNEL_WEB_TRUSTED_PROXIES": "localhost", "CHANNEL_WEB_URL": "chat.test",
	} {
		_, err := mustLoad(t, "", env{name: value}).GuestSettings()
		wantLine(t, err, name+" must ")
	}
}

func TestMistakesInRoutesAndConnectorsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[guest]\nmax_streams_total = 0":                   ":2: guest.max_streams_total must be a whole number from 1",
		"[guest]\nkeepalive_seconds = '5'":                 ":2: guest.keepalive_seconds must be a whole number",
		"[guest]\nurl = 'https://a.test/chat'":             ":2: guest.url must be an http or https URL with no path",
		"[guest]\ntrusted_proxies = ['proxy']":             ":2: guest.trusted_proxies must hold IP addresses",
		"[guest.routes.'a:b']":                             `:1: guest.routes."a:b" must have a name`,
		"[guest.routes.a]\ncommand = []":                   ":2: guest.routes.a.command must start with a program",
		"[guest.routes.a]\nprofile = 'x'\ncommand = ['y']": ":3: guest.routes.a.command does not go with profile",
		"[guest.routes.a]\nprofile = 'gust'":               ":2: guest.routes.a.profile names no profile",
		"[guest.routes.a]\nmodel = 'a/b'":                  ":2: guest.routes.a.model is not a setting; the keys here are profile, command",
		"[connectors.web]\ncommand = ['x']":                ":1: connectors.web has the guest chat's name",
		"[connectors.'builtin.web']\ncommand = ['x']":      "must have a name",
		"[connectors.a]":                                   ":1: connectors.a needs a command",
		"[connectors.a]\ncommand = ['x']\nprofile = 'y'":   ":3: connectors.a.profile names no profile",
	} {
		_, err := load(t, text, nil)
		wantLine(t, err, want)
	}
}

func TestRoutesAndConnectorsOfBothFiles(t *testing.T) {
	p := newPlace(t,
		"[profiles.desk]\n[guest.routes.a]\n[guest.routes.b]\n[connectors.off]\ncommand = ['x']\n[connectors.unset]\ncommand = ['${UNSET}']",
		"[guest.routes.b]\ncommand = ['./b']\n[guest.routes.c]\nprofile = 'desk'\n[connectors.off]\nenabled = false\n"+
			"[connectors.bot]\ncommand = ['bot']\nenv = { TOKEN = '${BOT}' }\nprofile = 'desk'\napprovals = true",
		env{"BOT": "dummy-token-of-a-bot"})
	same(t, p.load().Routes, map[string]Target{"a": {Profile: "guest"}, "b": {Profile: "guest"}})
	c := p.trusted()
	same(t, c.Routes, map[string]Target{"a": {Profile: "guest"}, "b": {Command: []string{"./b"}}, "c": {Profile: "desk"}})
	same(t, c.Connectors, []Connector{
		{Name: "bot", Command: []string{"bot"}, Env: []string{"TOKEN=dummy-token-of-a-bot"}, Profile: "desk", Approvals: true},
		{Name: "unset", Command: []string{""}, Profile: "guest", Problem: "it needs the variable UNSET, which is not set"},
	})
	same(t, slices.Contains(c.Keys(), "dummy-token-of-a-bot"), true)

	wantLine(t, newPlace(t, "", "[guest.routes.a]\nprofile = 'desk'", nil).load().Trust(), ":2: guest.routes.a.profile names no profile")
}
