package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestAURLRuleHoldsForItsOriginAlone(t *testing.T) {
	for _, rule := range []string{"fetch(https://go.dev/*)", "fetch(https://go.dev)", "fetch(HTTPS://Go.Dev:443/*)"} {
		p := newPolicy(t, []string{rule}, nil)
		wantEffect(t, p, Allow, "fetch", "https://go.dev", "https://go.dev/a?b#c", "HTTPS://GO.DEV/", "https://go.dev.:443/", "https://go.dev?a")
		wantEffect(t, p, Ask, "fetch", "http://go.dev/", "http://go.dev:443/", "https://go.dev:8443/", "https://go.dev.example.com/", "https://ago.dev/",
			"https://a.go.dev/", "https://go.dev@example.com/", "https://go.dev:443@example.com/", `https://go.dev\@example.com/`,
			"https://example.com/https://go.dev/", "https://example.com#@go.dev/", "https://gο.dev/", "go.dev", "")
	}
}

func TestAStarStaysInItsPartOfAURL(t *testing.T) {
	p := newPolicy(t, []string{"fetch(https://*.go.dev/*)", "fetch(http://localhost:*/api/*)", "fetch(example.org/a%20b)", "fetch(http://[::1]:81)"}, nil)
	wantEffect(t, p, Allow, "fetch", "https://pkg.go.dev/a", "http://localhost:3000/api/a", "http://localhost/api/", "http://localhost/api/a/../b",
		"http://example.org/a b", "https://example.org/a%20b", "http://[0::1]:81/")
	wantEffect(t, p, Ask, "fetch", "https://go.dev/", "https://example.com/.go.dev/", "https://example.com?.go.dev/", "https://example.org/a%20bc",
		"http://localhost:1@example.com/api/", "http://localhost/b/api/", "http://localhost/api/../b", "http://localhost/api/%2e%2e%2fb", "http://[::1]/")
	wantEffect(t, newPolicy(t, []string{"fetch(*)"}, nil), Allow, "fetch", "http://example.com:81/a")
	wantEffect(t, newPolicy(t, []string{"fetch(https://*)"}, nil), Allow, "fetch", "https://example.com/a")
}

func TestADeniedURLIsDeniedHoweverItIsSpelled(t *testing.T) {
	p := newPolicy(t, []string{"fetch"}, []string{"fetch(https://example.com/admin/*)", "fetch(https://bücher.example/key)", "fetch(127.0.0.1:81)"})
	wantEffect(t, p, Deny, "fetch", "https://example.com/admin/", "http://EXAMPLE.com.:81/admin/a", "https://u:p@example.com/admin/a", "https://ｅxample.com/admin/",
		"https://example.com/%61dmin/a", "https://example.com//admin/a", "https://example.com/a/../admin/a", "https://xn--bcher-kva.example/key?a",
		"http://[::ffff:127.0.0.1]:081/")
	wantEffect(t, p, Allow, "fetch", "https://example.com/", "https://example.com/administer", "http://127.0.0.1:82/")
}

func TestAFetchIsGrantedByOrigin(t *testing.T) {
	for subject, want := range map[string]string{
		"https://Go.dev:443/a?*": "fetch(https://go.dev/*)", "http://[::1]:81/": "fetch(http://[::1]:81/*)", "http://my_host/": "fetch(http://my_host/*)",
	} {
		grants := newPolicy(t, nil, nil).Judge(Access{Tool: "fetch", Subject: subject}).Grants
		if !slices.Equal(grants, []string{want}) {
			t.Errorf("%s gives %q", subject, grants)
		}
		wantEffect(t, newPolicy(t, grants, nil), Allow, "fetch", subject)
	}
	if _, err := ParseURL("https://*.go.dev/"); err == nil {
		t.Error("a host with a star would be granted as a pattern")
	}
}

func TestAURLRuleThatCouldMisleadIsRefused(t *testing.T) {
	for _, pattern := range []string{"https://go.dev*", "https://*go.dev/", "https://go.*/", "https://a@go.dev/*", "ftp://go.dev/*", "domain:go.dev", "/a"} {
		if _, err := New([]string{"fetch(" + pattern + ")"}, nil); err == nil || !strings.Contains(err.Error(), "fetch(https://go.dev/*)") {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}
