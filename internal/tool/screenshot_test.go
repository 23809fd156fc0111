//go:build unix

package tool

import (
	"net/url"
	"strings"
	"testing"

	"agent/internal/browser"
	"agent/internal/policy"
)

// newSiteBench has a browser that cannot be started.
func newSiteBench(t *testing.T) *bench {
	b := newBench(t, map[string]string{
		"dist/index.html": "<p>page", "dist/assets/app.js": "built", "style.css": "shared", "a b#1.html": "<p>odd", "notes.txt": "notes",
		".env": "secret", "api/.env.local": "secret", "private/plan.html": "secret", "draft.html": "secret", "../outside/page.html": "secret",
	})
	b.link("to-env.html", ".env")
	b.link("to-private.html", "private/plan.html")
	b.link("out", b.outside)
	b.rules(nil, []string{"read(private/**)", "screenshot(draft.html)", "screenshot(localhost:9/admin*)"})
	b.env.Browser = &browser.Browser{}
	return b
}

func TestScreenshotTakesAFileOrALoopbackURLInAnyUsualForm(t *testing.T) {
	b := newSiteBench(t)
	page := b.path("dist/index.html")
	for subject, targets := range map[string][]string{
		"dist/index.html":             {"dist/index.html", " ./dist/index.html#top", "dist", "dist/index.html?a=1", page, "file://" + page, "FILE://localhost" + page, "file:dist/index.html"},
		"a b#1.html":                  {"a b#1.html", "file://" + b.path("a%20b%231.html")},
		"http://localhost:3000/a?b=c": {"http://localhost:3000/a?b=c#d", "localhost:3000/a?b=c", "127.0.0.1:3000/a?b=c", "http://[::1]:3000/a?b=c", "http://0.0.0.0:3000/a?b=c"},
	} {
		for _, target := range targets {
			if needs := b.prepared("screenshot", object{"url": target}).Needs; needs[len(needs)-1].Subject != subject {
				t.Errorf("%s needs %v, want %s", target, needs, subject)
			}
		}
	}
	for target, words := range map[string]string{
		"": "url must be", "https://example.invalid/": "not on this machine", "http://localhost@example.invalid/": "a name or a password",
		"chrome://settings": "must begin with", "view-source:file:///x": "must begin with", "data:text/html,x": "not an HTML",
		b.outside + "/page.html": "outside the workspace", "file://" + b.outside + "/page.html": "outside the workspace", "out/page.html": "outside the workspace",
		".env": "not an HTML", "to-env.html": "not an HTML", "notes.txt": "not an HTML", "index.html": "no such file",
	} {
		b.fails("screenshot", object{"url": target}, words)
	}
	b.fails("screenshot", object{"url": "dist", "width": 100000}, "width must be from 50 to 4000, and height from 50 to 8000")
	for _, target := range []string{"private/plan.html", "private/missing.html", "to-private.html", "draft.html", "127.0.0.1:9/admin"} {
		b.judged(b.prepared("screenshot", object{"url": target}), policy.Deny)
	}
	b.env.AddedFolders = []string{b.outside}
	b.prepared("screenshot", object{"url": b.outside + "/page.html"})
}

func TestAPageLoadsOnlyWhatTheReadRulesAllow(t *testing.T) {
	b := newSiteBench(t)
	page, err := b.env.resolvePath("dist/index.html")
	b.must(err)
	s := site{env: b.env, page: page, root: b.env.Workspace}
	const files, server = "http://" + siteHost, "http://127.0.0.1:9"
	for address, want := range map[string]string{
		files + "/dist/": "<p>page", files + "/style.css": "shared", files + "/assets/app.js": "built", files + b.path("style.css"): "shared",
		files + "/missing": "404", files + b.outside + "/page.html": "404", files + "/..%2foutside/page.html": "404",
		files + "/.env": "approval", files + "/api/.env.local": "approval", files + "/to-env.html": "approval", files + b.path(".env"): "approval",
		files + "/private/plan.html": "read(private/**)", files + "/to-private.html": "read(private/**)", files + "/draft.html": "screenshot(draft.html)",
		files + "/out/page.html": "outside the workspace",

		server + "/": "passed", server + "/style.css": "passed", server + "/private/route": "passed", "https://example.invalid/.env": "passed",
		server + "/.env": "withhold", server + "/x/%2eenv?raw": "withhold", server + "/private/plan.html": "withhold", server + "/to-env.html": "withhold",
		server + "/@fs" + b.path("private/plan.html"): "withhold", server + "/admin/users": "screenshot(localhost:9/admin*)",
	} {
		u, err := url.Parse(address)
		b.must(err)
		got := "passed"
		switch response, err := s.intercept(u); {
		case err != nil:
			got = err.Error()
		case response != nil && response.Status == 404:
			got = "404"
		case response != nil:
			got = string(response.Body)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}

func TestOnlyAFileThatIsUTF8IsServedAsThat(t *testing.T) {
	for content, want := range map[string]string{"café": "text/html; charset=utf-8", "caf\xe9": "text/html", "\xff\xfec\x00": "text/html"} {
		if got := contentType("a.HTML", []byte(content)); got != want {
			t.Errorf("%q is %s, want %s", content, got, want)
		}
	}
}
