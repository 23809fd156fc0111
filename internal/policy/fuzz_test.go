package policy

import (
	"path"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// accessOf is an access as a tool would state it, if a tool could.
func accessOf(tool uint8, subject string) (Access, bool) {
	tools := []string{shell, read, edit, fetch, "channel_send"}
	a := Access{Tool: tools[int(tool)%len(tools)], Subject: subject, Workspace: "/home/u/work"}
	switch a.Tool {
	case read, edit:
		a.Subject = path.Clean(subject)
		if a.Subject == "." || strings.HasPrefix(a.Subject+"/", "../") {
			return a, false
		}
	case fetch:
		u, err := ParseURL(subject)
		if err != nil {
			return a, false
		}
		a.Subject = u.String()
	}
	return a, utf8.ValidString(subject) && strings.TrimSpace(subject) != ""
}

func FuzzWhatARuleAllowsItCanDeny(f *testing.F) {
	f.Add(uint8(0), "go test *", "go test ./... && go test -race")
	f.Add(uint8(0), "make > log", "make > log")
	f.Add(uint8(0), "make; make install # all", "make; make install # all")
	f.Add(uint8(0), ")", ")")
	f.Add(uint8(1), "/etc/{a,b}/*.pem", "/etc/a/k.pem")
	f.Add(uint8(1), "/{,}", "/")
	f.Add(uint8(2), "docs/**", "docs/a/b.md")
	f.Add(uint8(3), "https://*.go.dev:*/doc/*", "https://a.go.dev:8/doc/x?y")
	f.Add(uint8(4), "builtin.*", "builtin.web")
	f.Fuzz(func(t *testing.T, tool uint8, pattern, subject string) {
		access, ok := accessOf(tool, subject)
		rules := []string{access.Tool + "(" + pattern + ")"}
		allowing, err := New(rules, nil)
		if !ok || err != nil || allowing.allowedByDefault(access) || allowing.Judge(access).Effect != Allow {
			return
		}
		wantEffect(t, newPolicy(t, rules, rules), Deny, access.Tool, access.Subject)
	})
}

func FuzzAnApprovalOffersARuleThatAllowsItsCall(f *testing.F) {
	for tool, subject := range []string{`ls *.go \\ "a)"`, "/etc/[a]*", ".git/hooks/{a}", "http://[::1]:80/a?b", "a*"} {
		f.Add(uint8(tool), subject)
	}
	f.Fuzz(func(t *testing.T, tool uint8, subject string) {
		if access, ok := accessOf(tool, subject); ok {
			grants := newPolicy(t, nil, nil).Judge(access).Grants
			wantEffect(t, newPolicy(t, grants, nil), Allow, access.Tool, access.Subject)
		}
	})
}

func FuzzAWildcardMatchesAsARegexpDoes(f *testing.F) {
	f.Add(`a*a*\*\\`, `aba*\`)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) {
			return
		}
		translated := strings.NewReplacer(`\\\\`, `\\`, `\\\*`, `\*`, `\\`, `\\`, `\*`, `.*`).Replace(regexp.QuoteMeta(pattern))
		if want := regexp.MustCompile(`^(?s:` + translated + `)$`).MatchString(text); parseWildcard(pattern).match(text) != want {
			t.Errorf("that %q matches %q should be %v", pattern, text, want)
		}
		if !parseWildcard(escapeWildcard(text)).is(text) {
			t.Errorf("%q does not survive escaping", text)
		}
	})
}

func FuzzNoScriptHidesACommand(f *testing.F) {
	for _, source := range []string{
		"echo a 2>&1 | echo ${x:-b} `echo c`", "for f in *; do echo \"$f\"; done <<E\n$(echo)\nE", `sudo -u a sh -c 'eval rm\ a'`,
		"case a in b) echo $'\\x61';; esac # c", `find . -exec env -S 'rm a' \;`, "f() { export a[1]=$((2)); } &>/dev/null",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		denying := newPolicy(t, []string{"shell"}, []string{"shell(rm *)"})
		wantEffect(t, denying, Deny, shell, "rm a\n"+source)
		if denying.Judge(Access{Tool: shell, Subject: source}).Effect == Deny && !strings.Contains(source, "\x00") {
			wantEffect(t, denying, Deny, shell, "sh -c '"+strings.ReplaceAll(source, "'", `'\''`)+"'")
		}
		allowing := newPolicy(t, []string{"shell(echo *)"}, nil)
		wantEffect(t, allowing, Ask, shell, "other\n"+source)
		if allowing.Judge(Access{Tool: shell, Subject: source}).Effect == Allow {
			wantEffect(t, allowing, Ask, shell, source+"\n\nother")
		}
	})
}
