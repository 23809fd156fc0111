package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

// load reads text as the config file of a new AGENT_HOME.
func load(t *testing.T, text string, variables env) (*Config, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, fileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(func(name string) string {
		if name == "AGENT_HOME" {
			return home
		}
		return variables[name]
	}, "")
}

func mustLoad(t *testing.T, text string, variables env) *Config {
	t.Helper()
	c, err := load(t, text, variables)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantLine(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v\nwant one line, with no secret, holding %q", err, want)
	}
}

func TestLoad(t *testing.T) {
	const text = "\uFEFFmodel = 'ollama/a'\r\n[permissions]\r\nallow = ['edit']\r\ndeny = ['shell']\r\n" +
		"[companion]\r\nstart = true\r\nport = 7000\r\ntoken = 'abc'\r\nhosts = ['dev.test']\r\n"
	c := mustLoad(t, text, nil)
	got := []any{c.Model, c.Permissions, c.Companion}
	want := []any{"ollama/a", Permissions{Allow: []string{"edit"}, Deny: []string{"shell"}}, Companion{true, 7000, "abc", []string{"dev.test"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if c := mustLoad(t, text, env{"AGENT_MODEL": "compat/b"}); c.Model != "compat/b" {
		t.Errorf("the file's model %q beats AGENT_MODEL", c.Model)
	}
}

func TestLoadWithoutAFile(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	c, err := Load(env{"AGENT_HOME": home}.get, "")
	if err != nil || c.Model != "" || c.DataDir != home {
		t.Fatalf("got %+v, %v", c, err)
	}
	if err := os.MkdirAll(c.File, 0o700); err != nil {
		t.Fatal(err)
	}
	_, err = Load(env{"AGENT_HOME": home}.get, "")
	wantLine(t, err, "cannot read the config "+c.File)
}

func TestKeysAreBoundedInNumber(t *testing.T) {
	tables := func(n int) (text string) {
		for i := range n {
			text += "[profiles.p" + strconv.Itoa(i) + "]\n"
		}
		return text
	}
	if doc, err := parse("config.toml", tables(maxKeys/2)); err != nil || len(doc.Profiles) != maxKeys/2 {
		t.Errorf("got %d profiles, %v", len(doc.Profiles), err)
	}
	for _, text := range []string{tables(maxKeys/2 + 1), "a = {" + strings.Repeat("b = 1, ", maxKeys) + "c = 1}"} {
		_, err := parse("config.toml", text)
		wantLine(t, err, "config.toml has over 5000 keys")
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"\nmodl = 'a/b'":                                       ":2: modl is not a setting; the keys here are model, stream_timeout_seconds,",
		"[permissions]\nalow = []":                             ":2: permissions.alow is not a setting; the keys here are allow, deny",
		"\n\n[permission]\nallow = []":                         ":3: permission is not a setting",
		"[providers.x]\nkey = 's3cret'":                        ":2: providers.x.key is not a setting; the keys here are api, base_url, key_env",
		"model = 3":                                            ":1: model must be a string",
		"[model]\nname = 'a'":                                  ":1: model must be a string",
		"permissions = true":                                   ":1: permissions must be a table",
		"[permissions]\nallow = 'edit'":                        ":2: permissions.allow must be a list of strings",
		"[permissions]\nallow = [\n'edit',\n3]":                ":4: permissions.allow must be a list of strings",
		"[terminal]\nnotify = 'loud'":                          `:2: terminal.notify must be "bell", "desktop" or "off"`,
		"[terminal]\nmouse = 'no'":                             ":2: terminal.mouse must be true or false",
		"[companion]\nport = '80'":                             ":2: companion.port must be a whole number",
		"[models.'a/b.c']\nimages = 'no'":                      `:2: models."a/b.c".images must be true or false`,
		"model\u00a0= 'a/b'":                                   ":1: this line is not valid TOML, and has a no-break space",
		"model = “a/b”":                                        ":1: this line is not valid TOML, and has a no-break space or a curly quote",
		"[mcp.x]\n" + `command = ["C:\Users\me\x.exe"]`:        ":2: this line is not valid TOML, as a backslash",
		"[mcp.x]\n" + `command = ["C:\Program Files\x"]`:       ":2: this line is not valid TOML, as a backslash",
		"[mcp.x]\n" + `command = ["tools\node.exe"]`:           ":2: mcp.x.command has a path whose backslash",
		"[connectors.x]\n" + `command = ["py", ".\bot.py"]`:    ":2: connectors.x.command has a path whose backslash",
		"[guest.routes.x]\n" + `command = ["py", "C:\temp"]`:   ":2: guest.routes.x.command has a path whose backslash",
		"\nmodel = ollama/a":                                   ":2: this line is not valid TOML",
		"model = 'a/b'\nmodel = 'a/c'":                         ":2: model is not valid TOML",
		"# mine\nmodel = 'qwen3'":                              ":2: model must be PROVIDER/MODEL",
		"stream_timeout_seconds = 0":                           ":1: stream_timeout_seconds must be from 1",
		"[companion]\nstart = true\nport = 70000":              ":3: companion.port must be from 1 to 65535",
		"\ncompanion = { port = -1 }":                          ":2: companion.port must be from 1 to 65535",
		"companion.start = true\ncompanion.token = 's3cret &'": ":2: companion.token travels in a link",
		"[companion]\nhosts = ['https://dev.test']":            ":2: companion.hosts must hold host names",
		"\n[providers.x]\nkey_env = 'X'":                       ":2: providers.x needs a base_url",
		"[providers.x]\napi = 'messages'":                      `:2: providers.x.api must be "chat"`,
		"[providers.x]\nbase_url = 'localhost:80'":             ":2: providers.x.base_url must be an http",
		"[providers.compat]\nkey_env = 'sk-s3cret'":            ":2: providers.compat.key_env must be the name",
		"[models.qwen3]\nimages = true":                        ":1: models.qwen3 must be named PROVIDER/MODEL",
		"[models.'a/b']\n\ncontext_window = 0":                 `:3: models."a/b".context_window must be a number of tokens`,
		"effort = 'hgih'":                                      ":1: effort must be one of off,",
		"[models.'a/b']\nmax_output = -1":                      `:2: models."a/b".max_output must be a number of tokens`,
		"[models.'a/b']\nprice = { input = 3 }":                `:2: models."a/b".price needs input and output`,
		"[models.'a/b']\nprice = { input = nan, output = 1 }":  `:2: models."a/b".price must be in US dollars`,
		"[models.'a/b'.price]\ninput = '$3'":                   `:2: models."a/b".price.input must be a number`,
		"[models.'a/b'.price]\ninpt = 3":                       `:2: models."a/b".price.inpt is not a setting; the keys here are input,`,
		"[profiles.x]\nmodel = 'b'":                            ":2: profiles.x.model must be PROVIDER/MODEL",
		"[mcp.a__b]\ncommand = ['x']":                          ":1: mcp.a__b must have a name",
		"[mcp.a]":                                              ":1: mcp.a needs a command",
		"[mcp.a]\ncommand = 'npx x'":                           ":2: mcp.a.command must be a list of strings",
		"[mcp.a]\ncommand = ['x']\nurl = 'http://a.test'":      ":3: mcp.a.url does not go with command",
		"[mcp.a]\nurl = 'a.test/s3cret'":                       ":2: mcp.a.url must be an http",
		"[mcp.a]\ncommand = ['x']\ntimeout_seconds = 0":        ":3: mcp.a.timeout_seconds must be from 1",
		strings.Repeat("#\n", maxFileSize):                     ": it is over 1 MiB",
	} {
		_, err := load(t, text, nil)
		wantLine(t, err, fileName+want)
		wantLine(t, newPlace(t, "", text, nil).load().Trust(), filepath.Join(".agent", fileName)+want)
	}
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	file, data := folders(env{"AGENT_HOME": "home", "XDG_DATA_HOME": dir}.get)
	if want := filepath.Join(dir, "home"); data != want || file != filepath.Join(want, fileName) {
		t.Errorf("AGENT_HOME gives %s and %s", file, data)
	}
	file, data = folders(env{"XDG_CONFIG_HOME": filepath.Join(dir, "c"), "XDG_DATA_HOME": filepath.Join(dir, "d")}.get)
	if file != filepath.Join(dir, "c", "agent", fileName) || data != filepath.Join(dir, "d", "agent") {
		t.Errorf("XDG gives %s and %s", file, data)
	}
	if _, data = folders(env{"XDG_DATA_HOME": "relative"}.get); !filepath.IsAbs(data) || strings.Contains(data, "relative") {
		t.Errorf("a relative XDG_DATA_HOME gives %s", data)
	}
}
