package policy

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agent/internal/e2e/need"
)

func TestNetworkRules(t *testing.T) {
	p := newPolicy(t, []string{"network(*.example.com)", "network(Go.dev:443)", "network(127.0.0.1:5432)"}, []string{"network(bad.example.com)"})
	wantEffect(t, p, Allow, network, "a.example.com:443", "A.b.example.com.:8080", "go.dev:443", "localhost:5432", "[::1]:5432")
	wantEffect(t, p, Ask, network, "example.com:443", "badexample.com:443", "a.example.com.test:443", "go.dev:22", "localhost:5433")
	wantEffect(t, p, Deny, network, "bad.example.com:80", "BAD.example.com.:443")
	for _, everything := range []string{"network", "network(*)"} {
		p = newPolicy(t, []string{everything}, nil)
		wantEffect(t, p, Allow, network, "go.dev:443", "192.0.2.1:80")
		wantEffect(t, p, Ask, network, "localhost:80", "127.0.0.2:80", "0.0.0.0:80", "[::ffff:127.0.0.1]:80", "[fe80::1]:80")
		wantEffect(t, newPolicy(t, []string{"network(localhost)"}, []string{everything}), Deny, network, "localhost:80", "go.dev:443")
	}
	for address, want := range map[string]string{"Go.dev:443": "network(go.dev)", "127.0.0.1:80": "network(localhost:80)", "[2001:db8::1]:80": "network(2001:db8::1)"} {
		grants := newPolicy(t, nil, nil).Judge(Network(address)).Grants
		if !slices.Equal(grants, []string{want}) {
			t.Errorf("%s is granted by %q", address, grants)
		}
		wantEffect(t, newPolicy(t, grants, nil), Allow, network, address)
	}
	for _, rule := range []string{"network(https://go.dev)", "network(go.dev/x)", "network(go.*)"} {
		if _, err := New([]string{rule}, nil); err == nil {
			t.Errorf("%s was taken", rule)
		}
	}
}

func TestWhatAutoAllows(t *testing.T) {
	p := newPolicy(t, []string{"shell(make)"}, []string{"shell(rm *)", "edit(go.sum)"}).WithFolders([]string{"/added"})
	for want, needs := range map[Effect][]Access{
		Allow: {{Tool: edit, Subject: "a.go"}, {Tool: edit, Subject: "/added/a"}, {Tool: read, Subject: "/added/a"}, {Tool: shell, Subject: "x > y"}, {Tool: "channel_send", Subject: "builtin.web"}},
		Ask: {{Tool: edit, Subject: "/added2/a"}, {Tool: edit, Subject: ".git/config"}, {Tool: edit, Subject: ".mcp.json"}, {Tool: edit, Subject: "/added/.claude/settings.json"},
			{Tool: read, Subject: "/added/.env"}, {Tool: shell, Subject: "make", Unsandboxed: true}, {Tool: "channel_send", Subject: "web"}, {Tool: fetch, Subject: "https://go.dev/"},
			{Tool: "mcp__a__b"}, Network("go.dev:443")},
		Deny: {{Tool: edit, Subject: "go.sum"}, {Tool: shell, Subject: "ls; rm a"}, {Tool: shell, Subject: "rm a", Unsandboxed: true}},
	} {
		for _, need := range needs {
			got := p.JudgeIn(Auto, need)
			if got.Effect != want || need.Unsandboxed && got.Grants != nil {
				t.Errorf("%+v: got %+v, want %s", need, got, effects[want])
			}
		}
	}
}

func TestTheSandboxIsToldOfGuardedAndDeniedFiles(t *testing.T) {
	need.Program(t, "git")
	dir := workspaceWith(t, ".git/HEAD", "server.py", "../keys/a.pem", "../keys/b.txt", "../keys/old/c.pem")
	above := filepath.Dir(dir)
	if err := os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[core]\nhooksPath = scripts/hooks\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := newPolicy(t, nil, []string{"edit(vendor/**)", "edit(**/*.lock)", "read(" + above + "/keys/*.pem)", "read(secret.txt)", "read(**/*.key)"}).
		Guarding(Installation{Commands: [][]string{{"python3", "server.py"}}})

	protected := p.Protected(t.Context(), dir, []string{"HOME=" + above})
	for name, want := range map[string]bool{
		".git/config": true, ".git/hooks": true, ".git/commondir": true, "scripts/hooks": true, ".agent/config.toml": true, ".mcp.json": true, ".claude": true,
		"server.py": true, "vendor": true, "../.bashrc": true, ".git": false, ".git/HEAD": false, ".": false, "..": false,
	} {
		if got := slices.Contains(protected, filepath.Join(dir, name)); got != want {
			t.Errorf("%s is protected: %t", name, got)
		}
	}
	if got, want := p.Hidden(dir), []string{filepath.Join(above, "keys/a.pem"), filepath.Join(dir, "secret.txt")}; !slices.Equal(got, want) {
		t.Errorf("hidden: %q, want %q", got, want)
	}
	for name, want := range map[string]bool{"a/b.key": true, "a/.env": true, ".env.example": false, "a.go": false} {
		if got := p.Hides(dir, filepath.Join(dir, name)); got != want {
			t.Errorf("%s is hidden: %t", name, got)
		}
	}
	if !p.Protects(dir, filepath.Join(dir, "a/yarn.lock")) || p.Protects(dir, filepath.Join(dir, "a.go")) {
		t.Error("Protects does not follow the deny rule")
	}
}
