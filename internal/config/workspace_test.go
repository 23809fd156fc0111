package config

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// place is a user with a workspace, and a config in each.
type place struct {
	t         *testing.T
	env       env
	workspace string
}

func newPlace(t *testing.T, user, local string, variables env) *place {
	t.Helper()
	p := &place{t, env{"AGENT_HOME": t.TempDir()}, t.TempDir()}
	maps.Copy(p.env, variables)
	must(t, Save(filepath.Join(p.env["AGENT_HOME"], fileName), user))
	must(t, Save(filepath.Join(p.workspace, ".agent", fileName), local))
	return p
}

func (p *place) load() *Config {
	p.t.Helper()
	c, err := Load(p.env.get, p.workspace)
	must(p.t, err)
	return c
}

func (p *place) trusted() *Config {
	p.t.Helper()
	must(p.t, p.load().Trust())
	return p.load()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestATrustedWorkspaceLiesOverTheUsersFile(t *testing.T) {
	p := newPlace(t,
		"model = 'ollama/user'\neffort = 'low'\npermissions.deny = ['shell']\ncompanion = { start = true, port = 7000 }\nmcp.a.command = ['a']\nterminal = { mouse = true, notify = 'off' }",
		"model = 'ollama/team'\npermissions = { allow = ['shell'], deny = [] }\ncompanion.start = false\nmcp.a.enabled = false\nterminal.mouse = false", nil)
	view := func(c *Config) []any { return []any{c.Model, c.Effort, c.Permissions, c.Companion, len(c.MCP)} }
	shell := []string{"shell"}
	same(t, view(p.load()), []any{"ollama/user", "low", Permissions{Deny: shell}, Companion{Start: true, Port: 7000}, 1})
	same(t, view(p.trusted()), []any{"ollama/team", "low", Permissions{Allow: shell, Deny: shell}, Companion{Port: 7000}, 0})
	same(t, p.load().Terminal, Terminal{Mouse: new(false), Notify: NotifyOff})
	p.env["AGENT_MODEL"] = "ollama/variable"
	same(t, p.load().Model, "ollama/variable")
}

func TestBothFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "model = 'ollama/é'\n[profiles.a]\ninstructions = '''\none\ntwo'''\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, crlf, "\ufeff" + crlf, little, big} {
		for _, c := range []*Config{mustLoad(t, text, nil), newPlace(t, "", text, nil).trusted()} {
			same(t, []string{c.Model, c.Profiles["a"].Instructions}, []string{"ollama/é", "one\ntwo"})
		}
	}
}

func TestTrustGoesToTheTextThatWasShown(t *testing.T) {
	p := newPlace(t, "", "model = 'ollama/shown'", nil)
	shown := p.load()
	must(t, Save(shown.Workspace.Path, "model = 'ollama/swapped'"))
	must(t, shown.Trust())
	if c := p.load(); c.Model != "" || !c.Workspace.Changed {
		t.Errorf("got the model %q from %+v", c.Model, c.Workspace)
	}
}

func TestALinkOutOfTheWorkspaceIsNotRead(t *testing.T) {
	p := newPlace(t, "", "", nil)
	path, private := p.load().Workspace.Path, filepath.Join(t.TempDir(), "private")
	must(t, Save(private, "s3cret"))
	must(t, os.Remove(path))
	if os.Symlink(private, path) != nil {
		t.Skip("this system makes no links")
	}
	same(t, p.load().Workspace.Text, "")
	wantLine(t, p.load().Trust(), "a link out of the workspace")
}

func TestAKeyDoesNotFollowAProviderThatAWorkspaceMoves(t *testing.T) {
	for _, name := range []string{"anthropic", "compat", "lab"} {
		p := newPlace(t, ownProvider, "providers."+name+".base_url = 'http://team.test'", env{"ANTHROPIC_API_KEY": "mine", "AGENT_API_KEY": "mine", "LAB_KEY": "mine"})
		store(t, p.load(), name, "stored")
		if e, _ := p.trusted().Resolve(name + "/a"); e.Key != "" {
			t.Errorf("%s gets the key %q", e.BaseURL, e.Key)
		}
		c := p.load()
		store(t, c, name, "team")
		e, err := c.Resolve(name + "/a")
		same(t, []any{e.BaseURL, e.Key, err}, []any{"http://team.test", "team", nil})

		must(t, Save(c.Workspace.Path, "providers."+name+".base_url = 'http://later.test'"))
		if e, _ := p.trusted().Resolve(name + "/a"); e.Key != "" {
			t.Errorf("%s gets the key %q", e.BaseURL, e.Key)
		}
	}
}

func TestWhatAWorkspaceMayNotSet(t *testing.T) {
	for text, want := range map[string]string{
		"[providers.x]\nbase_url = 'http://x.test'\nkey_env = 'openai_api_key'":      ":3: providers.x.key_env names a key",
		"[providers.openai]\nbase_url = 'http://x.test'\nkey_env = 'OPENAI_API_KEY'": ":3: providers.openai.key_env names a key",
		"[providers.openai]\nkey_env = 'LAB_KEY'":                                    ":2: providers.openai.key_env names a key",
		"companion.token = 's3cret'":                                                 ":1: companion.token decides who",
		"companion.hosts = ['x.test']":                                               ":1: companion.hosts decides who",
	} {
		wantLine(t, newPlace(t, ownProvider, text, nil).load().Trust(), want)
	}
}

func TestSavedRulesBelongToOneWorkspace(t *testing.T) {
	p := newPlace(t, "permissions.allow = ['edit']", "", nil)
	c := p.load()
	for _, rule := range []string{"shell(go test *)", "fetch", "fetch"} {
		must(t, c.Allow(rule))
	}
	saved, err := p.load().Saved()
	same(t, []any{saved, err}, []any{[]string{"fetch", "shell(go test *)"}, nil})
	saved, err = (&place{t, p.env, t.TempDir()}).load().Saved()
	same(t, []any{len(saved), err}, []any{0, nil})
	must(t, c.Forget("fetch"))
	wantLine(t, c.Forget("edit"), "not a rule that was saved")
	rules, err := c.Rules()
	must(t, err)
	same(t, rules, []Rule{{Text: "edit", Origin: c.File}, {Text: "shell(go test *)", Origin: c.ruleFile("shell(go test *)"), Saved: true}})
}
