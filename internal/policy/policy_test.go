package policy

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var effects = map[Effect]string{Allow: "allow", Ask: "ask", Deny: "deny"}

func newPolicy(t *testing.T, allow, deny []string) *Policy {
	t.Helper()
	p, err := New(allow, deny)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func wantEffect(t *testing.T, p *Policy, want Effect, tool string, subjects ...string) {
	t.Helper()
	for _, subject := range subjects {
		if got := p.Judge(Access{Tool: tool, Subject: subject, Workspace: "/home/u/work"}).Effect; got != want {
			t.Errorf("%s %q: got %s, want %s", tool, subject, effects[got], effects[want])
		}
	}
}

func TestDefaults(t *testing.T) {
	p := newPolicy(t, nil, nil)
	wantEffect(t, p, Allow, "read", ".", "a/b.go", ".env.example", ".envrc", ".git/config")
	wantEffect(t, p, Ask, "read", "/etc/hosts", ".env", "api/.env.local", ".ENV")
	for _, tool := range []string{"channel_list", "ask_user", "todo", "skill", "task"} {
		if got := p.Judge(Access{Tool: tool, Harmless: true}).Effect; got != Allow {
			t.Errorf("%s: got %s", tool, effects[got])
		}
	}
	for _, tool := range []string{"edit", "shell", "channel_send", "ask_user", "fetch", "mcp__a__b"} {
		wantEffect(t, p, Ask, tool, "x")
	}
}

func TestPathRules(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	p := newPolicy(t,
		[]string{"write(docs/**)", "edit(./gen/)", "edit(**/*.txt)", "grep(~/notes/**)", "read(.env.test)", "edit(~/work/abs/*)"},
		[]string{"read(secrets/**)", "glob(vault)", "read(**/*.pem)", "edit(docs/frozen/**)", "read(~/work/private/**)", "read(~/.ssh/**)"})
	wantEffect(t, p, Allow, "edit", "docs/a/b.md", "gen/a/b", "a.txt", "abs/a")
	wantEffect(t, p, Ask, "edit", "main.go", "docsx/a", "/tmp/a.txt", "/docs/a", "abs/a/b")
	wantEffect(t, p, Deny, "edit", "docs/frozen/a.md")
	wantEffect(t, p, Allow, "read", ".", "/home/u/notes/a", ".env.test", "docs/frozen/a.md")
	wantEffect(t, p, Ask, "read", "/home/u/other", "/etc/a.pem", ".env")
	wantEffect(t, p, Deny, "read", "secrets", "secrets/a/b", "vault/a", "a/b.pem", "private/a", "/home/u/.ssh/id")

	wantEffect(t, newPolicy(t, nil, []string{"read(.*)"}), Allow, "read", ".", "a")
	wantEffect(t, newPolicy(t, nil, []string{"read(**)"}), Deny, "read", ".", "a")
	wantEffect(t, newPolicy(t, []string{"read"}, []string{"read"}), Deny, "read", "a", "/a")
}

func TestAnAbsolutePatternHoldsThroughALink(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.Symlink(".", dir+"/link"); err != nil {
		t.Skip(err)
	}
	wantEffect(t, newPolicy(t, nil, []string{"read(" + dir + "/link/**)"}), Deny, "read", dir+"/key", dir+"/link/key")
}

func TestTheNameBeforeLinksOnlyRestricts(t *testing.T) {
	p := newPolicy(t, []string{"edit(**)"}, []string{"read(secrets/**)"})
	for need, want := range map[Access]Effect{
		{Tool: "read", Subject: "plain", Named: "secrets/link"}:      Deny,
		{Tool: "read", Subject: "secrets/key", Named: "link"}:        Deny,
		{Tool: "read", Subject: "plain", Named: ".env"}:              Ask,
		{Tool: "edit", Subject: "/etc/hosts", Named: "link"}:         Ask,
		{Tool: "edit", Subject: "hooks/x", Named: ".git/hooks/push"}: Ask,
	} {
		if got := p.Judge(need).Effect; got != want {
			t.Errorf("%+v: got %s, want %s", need, effects[got], effects[want])
		}
	}
}

func TestGuardedEditsNeedARuleThatNamesThem(t *testing.T) {
	p := newPolicy(t, []string{"edit", "edit(**)", "edit(**/*.toml)", "edit(.git/info/*)"}, nil)
	wantEffect(t, p, Ask, "edit", ".git/hooks/pre-commit", "sub/.git", ".GIT/config", ".agent/config.toml", "/other/.git/config")
	wantEffect(t, p, Allow, "edit", ".git/info/exclude", ".gitignore", ".github/a.yml", ".agent/out/a.py")
}

func TestOtherTools(t *testing.T) {
	p := newPolicy(t, []string{"channel_send(builtin.*)", "mcp__files__*"}, []string{"mcp__files__delete", "channel_list"})
	wantEffect(t, p, Allow, "channel_send", "builtin.web")
	wantEffect(t, p, Ask, "channel_send", "slack")
	wantEffect(t, p, Allow, "mcp__files__list", "")
	wantEffect(t, p, Ask, "mcp__mail__send", "")
	wantEffect(t, p, Deny, "mcp__files__delete", "")
	wantEffect(t, p, Deny, "channel_list", "")
}

func TestAHarmlessAccessNeedsNoApprovalButCanBeDenied(t *testing.T) {
	p := newPolicy(t, nil, []string{"mcp__a__denied"})
	for tool, want := range map[string]Effect{"mcp__a__other": Allow, "mcp__a__denied": Deny} {
		if got := p.Judge(Access{Tool: tool, Harmless: true}).Effect; got != want {
			t.Errorf("%s: got %s, want %s", tool, effects[got], effects[want])
		}
	}
}

func TestTheStrictestNeedDecides(t *testing.T) {
	p := newPolicy(t, nil, []string{"grep(secrets/**)"})
	v := p.Judge(Access{Tool: "channel_send", Subject: "builtin.web"}, Access{Tool: "read", Subject: "secrets/a.png"})
	if v.Effect != Deny || v.Rule != "grep(secrets/**)" || v.Grants != nil {
		t.Errorf("got %+v", v)
	}
}

func TestWithholds(t *testing.T) {
	p := newPolicy(t, []string{"read(.env.test)"}, []string{"read(secrets/**)"})
	for name, want := range map[string]bool{"a": false, "/x/a": false, ".env.test": false, ".env": true, "/x/.env": true, "secrets/a": true} {
		if got := p.Withholds(Access{Tool: "read", Subject: name}); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestGrants(t *testing.T) {
	p := newPolicy(t, nil, nil)
	v := p.Judge(
		Access{Tool: "edit", Subject: "a"}, Access{Tool: "edit", Subject: "b"}, Access{Tool: "read", Subject: "c"},
		Access{Tool: "edit", Subject: "/tmp/[a]*"}, Access{Tool: "edit", Subject: ".git/config"},
		Access{Tool: "channel_send", Subject: "builtin.web"}, Access{Tool: "shell", Subject: "rm *.o"}, Access{Tool: "mcp__a__b"})
	want := []string{"edit(**)", `edit(/tmp/\[a\]\*)`, "edit(.git/config)", "channel_send(builtin.web)", `shell(rm \*.o)`, "mcp__a__b"}
	if !slices.Equal(v.Grants, want) {
		t.Fatalf("got %q, want %q", v.Grants, want)
	}
	granted, err := p.With(v.Grants)
	if err != nil {
		t.Fatal(err)
	}
	wantEffect(t, granted, Ask, "shell", "rm -rf a.o", "rm '*.o'", "rm *.o; ls")
	wantEffect(t, granted, Ask, "edit", "/tmp/a1", ".git/hooks/x")
	wantEffect(t, p, Ask, "edit", "a")
}

func TestAGrantAllowsItsNeedAndNoLongerOne(t *testing.T) {
	pieces := append(strings.Split(`a * ? [ ] { } , \ ( ) ' " $ ; ~ # > é $( <<E`, " "), " ", "\n", "\t", "\r")
	random := rand.New(rand.NewPCG(1, 2))
	p := newPolicy(t, nil, nil)
	for range 2000 {
		var text string
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		for _, need := range []Access{
			{Tool: "shell", Subject: text}, {Tool: "channel_send", Subject: text}, {Tool: "edit", Subject: "/out/" + text},
			{Tool: "read", Subject: text + "/.env"}, {Tool: "edit", Subject: "b" + text, Named: ".git/config"},
		} {
			granted, err := p.With(p.Judge(need).Grants)
			if err != nil {
				t.Fatal(err)
			}
			if granted.Judge(need).Effect != Allow {
				t.Fatalf("%q does not allow %#v", p.Judge(need).Grants, need)
			}
			if need.Subject = "z" + need.Subject; need.Subject != "z/out/"+text && granted.Judge(need).Effect == Allow {
				t.Fatalf("%#v is allowed too", need)
			}
		}
	}
}

func TestBadRulesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":              "TOOL(PATTERN)",
		"shell(go test": "TOOL(PATTERN)",
		"shell go test": "TOOL(PATTERN)",
		"shell()":       "empty",
		"Bash(ls)":      `no tool "Bash"`,
		"mcp__":         "no tool",
		"read([a)":      "unclosed",
		"edit(../x/**)": "cannot leave the workspace",
	} {
		_, asAllow := New([]string{text}, nil)
		_, asDeny := New(nil, []string{text})
		for _, err := range []error{asAllow, asDeny} {
			if err == nil || !strings.Contains(err.Error(), `"`+text+`"`) || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}
