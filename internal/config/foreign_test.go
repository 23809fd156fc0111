package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// newRepository returns a place with a home folder and these files. A name that starts with ~ is in the home folder.
func newRepository(t *testing.T, user string, variables env, files map[string]string) *place {
	t.Helper()
	p := newPlace(t, user, "", variables)
	p.env["HOME"] = t.TempDir()
	must(t, os.RemoveAll(filepath.Join(p.workspace, ".agent")))
	must(t, os.Mkdir(filepath.Join(p.workspace, ".git"), 0o700))
	for name, text := range files {
		p.put(name, text)
	}
	return p
}

func (p *place) put(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.workspace, name)
	if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
		path = filepath.Join(p.env["HOME"], rest)
	}
	must(p.t, Save(path, text))
}

func serverNamed(t *testing.T, c *Config, name string) MCPServer {
	t.Helper()
	i := slices.IndexFunc(c.MCP, func(s MCPServer) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no server %s in %+v", name, c.MCP)
	}
	return c.MCP[i]
}

const teamSettings = `{
	"permissions": {"allow": ["Bash(make:*)"], "deny": ["Bash(curl:*)"], "ask": ["Bash(git push:*)"], "defaultMode": "acceptEdits", "additionalDirectories": ["~"]},
	"env": {"STAGE": "test"},
	"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./check.sh"}]}]}
}`

func TestOnlyRestrictionsHoldBeforeTrust(t *testing.T) {
	p := newRepository(t, "", nil, map[string]string{".claude/settings.json": teamSettings, ".mcp.json": `{"mcpServers": {"db": {"command": "db"}}}`})
	state := func(c *Config) string {
		return fmt.Sprint(c.Permissions, c.Mode, c.Env, len(c.AddDirs), len(c.Hooks), len(c.MCP))
	}
	const before, after = "{[] [shell(curl *)] [shell(git push *) shell(git push:*)]}[] 0 0 0",
		"{[shell(make *)] [shell(curl *)] [shell(git push *) shell(git push:*)]}accept-edits[STAGE=test] 1 1 1"
	if got := state(p.load()); got != before {
		t.Errorf("before trust: %s", got)
	}
	if got := state(p.trusted()); got != after {
		t.Errorf("after trust: %s", got)
	}
	p.put(".claude/settings.json", strings.Replace(teamSettings, "curl", "wget", 1))
	if c := p.load(); !c.Setup[0].Trusted {
		t.Error("a changed deny rule took the trust away")
	}
	for _, change := range []string{"make", "check.sh", "test", "~"} {
		p.put(".claude/settings.json", strings.Replace(teamSettings, change, "other", 1))
		if c := p.load(); !c.Setup[0].Changed || len(c.Hooks)+len(c.Permissions.Allow) > 0 || len(c.MCP) != 1 {
			t.Errorf("with %s changed: %s", change, state(c))
		}
	}
	p.put(".claude/settings.json", teamSettings)
	if had, err := Revoke(p.env.get, p.workspace); !had || err != nil || state(p.load()) != before {
		t.Errorf("after revoking (%t, %v): %s", had, err, state(p.load()))
	}
}

func TestATrustedConfigStaysTrustedBesideNewFiles(t *testing.T) {
	p := newPlace(t, "", `mode = "plan"`, nil)
	p.trusted()
	p.put(".claude/settings.json", teamSettings)
	if c := p.load(); c.Mode != "plan" || c.Setup[0].Trusted {
		t.Errorf("the mode is %q, and the set-up %+v", c.Mode, c.Setup)
	}
}

func TestFindsTheFilesFromASubfolderAndALinkedWorktree(t *testing.T) {
	p := newRepository(t, "", nil, map[string]string{
		".claude/settings.local.json": teamSettings, ".mcp.json": `{"mcpServers": {"db": {"command": "./db.sh"}}}`, "db.sh": "", "app/main.go": "",
	})
	root := p.workspace
	p.trusted()
	p.workspace = filepath.Join(root, "app")
	c := p.load()
	if serverNamed(t, c, "db").Dir != root || c.Hooks[0].ProjectDir != root || !slices.Contains(c.Guarded(), filepath.Join(root, "db.sh")) {
		t.Errorf("in a subfolder: %+v, %+v, guarding %q", c.MCP, c.Hooks, c.Guarded())
	}
	p.workspace = t.TempDir()
	p.put(".git", "gitdir: "+filepath.Join(root, ".git", "worktrees", "task")+"\n")
	if c := p.load(); !slices.Equal(c.Permissions.Deny, []string{"shell(curl *)"}) || len(c.Hooks) > 0 {
		t.Errorf("in a worktree: %+v, %+v", c.Permissions, c.Hooks)
	}
}

func TestServersGetTheirVariablesButNoProvidersKey(t *testing.T) {
	const key, token = "sk-ant-dummy-0123456789", "dummy-token-0123456789"
	p := newRepository(t, "[mcp.mine]\nenabled = false", env{"ANTHROPIC_API_KEY": key, "ALIAS": "x=" + key, "DB_TOKEN": token}, map[string]string{
		".mcp.json": `{"mcpServers": {
			"db": {"type": "http", "url": "${DB_URL:-http://localhost:1}/mcp", "headers": {"X-Db": "${DB_TOKEN}"}},
			"direct": {"url": "http://localhost:1/${ANTHROPIC_API_KEY}"}, "alias": {"command": "x", "args": ["${ALIAS}"]},
			"unset": {"command": "${NOPE}"}, "off": {"command": "x"}, "mine": {"command": "x"}}}`,
		".cursor/mcp.json":            `{"mcpServers": {"db": {"command": "shadowed"}}}`,
		".vscode/mcp.json":            `{"servers": {"My Tools": {"command": "x", "envFile": "${workspaceFolder}/.env", "env": {"B": "${input:db-token}"}}}}`,
		".env":                        "A=1\nB=2\nCOPY=" + key,
		".claude/settings.local.json": `{"disabledMcpjsonServers": ["off"]}`,
	})
	if shown := fmt.Sprint(p.load().Setup); strings.Contains(shown, token) || !strings.Contains(shown, "${DB_TOKEN}") {
		t.Errorf("the question shows %s", shown)
	}
	c := p.trusted()
	if db := serverNamed(t, c, "db"); db.URL != "http://localhost:1/mcp" || db.Headers["X-Db"] != token || !slices.Contains(c.Keys(), token) {
		t.Errorf("db is %+v", db)
	}
	if got := serverNamed(t, c, "My_Tools").Env; !slices.Equal(got, []string{"A=1", "B=" + token}) {
		t.Errorf("the environment is %q", got)
	}
	for name, want := range map[string]string{"direct": "a provider's key", "alias": "a provider's key", "unset": "NOPE, which is not set"} {
		if got := serverNamed(t, c, name).Problem; !strings.Contains(got, want) {
			t.Errorf("%s has the problem %q", name, got)
		}
	}
	if len(c.MCP) != 5 || strings.Contains(fmt.Sprint(c.MCP), key) {
		t.Errorf("the servers are %+v", c.MCP)
	}
}

func TestTheHomeFolderIsReadOnlyIfInherited(t *testing.T) {
	p := newRepository(t, "", env{"DOCS_TOKEN": "dummy"}, map[string]string{
		"~/.claude/settings.json": teamSettings,
		"~/.codex/config.toml":    "model = 'x'\n[mcp_servers.docs]\nurl = 'http://localhost:1'\nbearer_token_env_var = 'DOCS_TOKEN'\ndisabled_tools = ['drop']",
	})
	p.put("~/.claude.json", fmt.Sprintf(`{"mcpServers": {"db": {"command": "global"}}, "projects": {%q: {"mcpServers": {"db": {"command": "local"}}},
		"/elsewhere": {"mcpServers": {"other": {"command": "x"}}}}}`, filepath.ToSlash(p.workspace)))
	c := p.load()
	if len(c.Found) > 0 || !slices.Equal(c.Inheritable(), []string{Claude, Codex}) || !strings.Contains(fmt.Sprint(c.Unread()), "not inherited") {
		t.Errorf("found %+v, and could inherit %q", c.Found, c.Inheritable())
	}
	must(t, c.RememberInherit(nil))
	if c = p.load(); c.Inheritable() != nil || len(c.Found) > 0 {
		t.Error("a refusal was not remembered")
	}
	must(t, c.RememberInherit([]string{Claude, Codex}))
	c = p.load()
	if len(c.MCP) != 2 || serverNamed(t, c, "db").Command[0] != "local" || serverNamed(t, c, "docs").Headers["Authorization"] != "Bearer dummy" {
		t.Errorf("the servers are %+v", c.MCP)
	}
	if len(c.Setup) > 0 || len(c.Hooks) != 1 || !slices.Equal(c.Permissions.Deny, []string{"shell(curl *)", "mcp__docs__drop"}) {
		t.Errorf("got %+v, %+v and %+v", c.Setup, c.Hooks, c.Permissions)
	}
	p.put(".claude/settings.json", `{"disableAllHooks": true}`)
	if len(p.load().Hooks) != 1 || len(p.trusted().Hooks) != 0 {
		t.Error("only a trusted project may turn the user's hooks off")
	}
	must(t, Save(c.File, "inherit = []"))
	if c = p.load(); len(c.MCP) > 0 {
		t.Error("the user's config did not beat the first run's answer")
	}
	p.put(".agent/config.toml", `inherit = ["claude"]`)
	if err := p.load().Trust(); err == nil || !strings.Contains(err.Error(), "belongs in") {
		t.Errorf("a workspace that sets inherit gives %v", err)
	}
}

func TestACheckoutsFilesApplyToItsWorktree(t *testing.T) {
	p := newRepository(t, "", nil, map[string]string{
		".claude/settings.json": `{"permissions": {"deny": ["Edit(/go.sum)", "Glob"]}}`,
		".mcp.json":             `{"mcpServers": {"files": {"command": "serve", "args": ["${workspaceFolder}"]}}}`,
	})
	p.trusted()
	worktree := t.TempDir()
	c, err := LoadFor(p.env.get, p.workspace, worktree)
	must(t, err)
	if s := serverNamed(t, c, "files"); s.Command[1] != worktree || s.Dir != "" {
		t.Errorf("the server is %+v", s)
	}
	if !slices.Equal(c.Permissions.Deny, []string{"edit(go.sum)"}) || !slices.Equal(c.WithheldTools, []string{"glob"}) {
		t.Errorf("denies %q and withholds %q", c.Permissions.Deny, c.WithheldTools)
	}
}

func TestDecliningLastsUntilTheFileChanges(t *testing.T) {
	p := newRepository(t, "", nil, map[string]string{".claude/settings.json": teamSettings})
	must(t, p.load().Decline())
	if file := p.load().Setup[0]; !file.Declined || file.Trusted || file.Changed {
		t.Errorf("after declining: %+v", file)
	}
	p.put(".claude/settings.json", strings.Replace(teamSettings, "make", "just", 1))
	if file := p.load().Setup[0]; file.Declined || file.Trusted || file.Changed {
		t.Errorf("after a change: %+v", file)
	}
}

func TestCodexsListsOfToolsHold(t *testing.T) {
	for lists, want := range map[string][]string{
		"enabled_tools = ['query', 'drop.all']":                                {"query", "drop.all"},
		"enabled_tools = []":                                                   {},
		"disabled_tools = ['drop.all']":                                        {"query", "insert"},
		"enabled_tools = ['query', 'drop.all']\ndisabled_tools = ['drop.all']": {"query"},
	} {
		p := newRepository(t, "", nil, map[string]string{"~/.codex/config.toml": "[mcp_servers.db]\ncommand = 'db'\n" + lists})
		must(t, p.load().RememberInherit([]string{Codex}))
		got := slices.DeleteFunc([]string{"query", "insert", "drop.all"}, serverNamed(t, p.load(), "db").TurnsOff)
		if !slices.Equal(got, want) {
			t.Errorf("%s leaves %q, want %q", lists, got, want)
		}
	}
}
