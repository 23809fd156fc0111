package config

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func store(t *testing.T, c *Config, provider, key string) {
	t.Helper()
	p, err := c.Provider(provider)
	if err == nil {
		_, err = c.StoreKey(p, key)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestLoginsAtOnceAllSucceed(t *testing.T) {
	c := mustLoad(t, "", env{"GEMINI_API_KEY": "variable"})
	var logins sync.WaitGroup
	for i := range 16 {
		logins.Go(func() { store(t, c, Vendors[i%4], "for-"+Vendors[i%4]) })
	}
	logins.Wait()
	for i, want := range []string{"for-anthropic", "for-openai", "variable", "for-openrouter"} {
		e, _ := c.Resolve(Vendors[i] + "/a")
		same(t, e.Key, want)
		stat, err := os.Stat(c.KeyFiles()[i])
		if must(t, err); stat.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", stat.Name(), stat.Mode())
		}
	}
}

func TestCleanKey(t *testing.T) {
	for _, text := range []string{"k-1=", "k-1=\n", "\"k-1=\" \r\n", "'k-1='", "\u200bk-1=\u00a0"} {
		key, err := CleanKey(text)
		same(t, []any{key, err}, []any{"k-1=", nil})
	}
	for text, want := range map[string]string{
		"\n": "empty", "s3cret\nuser: me": "line break", "s\x003\x00": "another character",
		"OPENAI_API_KEY=s3cret": "sets a variable", strings.Repeat("k", MaxKeySize+1): "too long",
	} {
		_, err := CleanKey(text)
		wantLine(t, err, want)
	}
}

const servers = `
[mcp.local]
command = ["sh", "-c", "echo $1", "${HOME}"]
env = { API_TOKEN = "written-secret", MODE = "production", DIR = "${HOME}" }
wait_seconds = 0
[mcp.remote]
url = "https://mcp.test/?api_key=query-secret"
headers = { Authorization = "Bearer ${FORGE}" }
[mcp.unset]
url = "${NOWHERE}"
`

func TestServers(t *testing.T) {
	c := mustLoad(t, servers, env{"HOME": "/home/someone", "FORGE": "forge-secret"})
	same(t, c.MCP[0], MCPServer{
		Name: "local", Command: []string{"sh", "-c", "echo $1", "/home/someone"}, Timeout: 5 * time.Minute, Origin: c.File,
		Env: []string{"API_TOKEN=written-secret", "DIR=/home/someone", "MODE=production"},
	})
	same(t, []any{c.MCP[1].Headers["Authorization"], c.MCP[1].Wait, c.MCP[1].Problem}, []any{"Bearer forge-secret", 5 * time.Second, ""})
	same(t, c.MCP[2].Problem, "it needs the variable NOWHERE, which is not set")
}

func TestKeysAreKnownWhereverTheyComeFrom(t *testing.T) {
	c := mustLoad(t, servers, env{"HOME": "/home/someone", "FORGE": "forge-secret", "GOOGLE_API_KEY": "google-key", "AGENT_API_KEY": "1"})
	store(t, c, "openai", "stored-key")
	same(t, c.Keys(), []string{"written-secret", "forge-secret", "query-secret", "google-key", "stored-key"})
	got := c.WithoutKeys([]string{"HOME=/home/someone", "FORGE=forge-secret", "COPY=stored-key\r", "ANTHROPIC_AUTH_TOKEN=t", "SHLVL=1"})
	same(t, got, []string{"HOME=/home/someone", "SHLVL=1"})
}

func TestAServersOrdinarySettingsAreNoKeys(t *testing.T) {
	c := mustLoad(t, `[mcp.db]
command = ["db"]
env = { AUTH_TYPE = "service_account", KEYCLOAK_URL = "http://localhost:8080", POSTGRES_PASSWORD = "postgres" }`, nil)
	same(t, len(c.Keys()), 0)
}

func TestTheFirstRunsChoiceYieldsToEverythingElse(t *testing.T) {
	p := newPlace(t, "", "", nil)
	must(t, p.load().Remember(Choice{Provider: "compat", ID: `a"b`, URL: "http://first.test/v1", Key: "first"}))
	e, err := p.load().Resolve("")
	same(t, []any{e.Name, e.BaseURL, e.Key, err}, []any{`compat/a"b`, "http://first.test/v1", "first", nil})
	must(t, Save(p.load().File, "model = 'compat/mine'"))
	p.env["AGENT_BASE_URL"] = "http://other.test/v1"
	e, err = p.load().Resolve("")
	same(t, []any{e.Name, e.BaseURL, e.Key, err}, []any{"compat/mine", "http://other.test/v1", "", nil})
}
