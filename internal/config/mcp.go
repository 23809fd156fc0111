package config

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// MCPServer is an [mcp.NAME] table. It has a Command or a URL.
type MCPServer struct {
	Name    string
	Command []string
	// Env is added to the command's environment, as NAME=VALUE.
	Env []string
	// Dir is the folder that the command runs in. It is empty for the workspace.
	Dir     string
	URL     string
	Headers map[string]string
	OAuth   OAuth
	// Wait is how long after the server's start a run waits for its tools.
	Wait time.Duration
	// Timeout bounds a call.
	Timeout time.Duration
	// TurnsOff reports whether a tool is left out, by the name that the server gives it. It is nil if none is.
	TurnsOff func(tool string) bool
	// Problem says why the server cannot be started, such as a variable that is not set.
	Problem string
	// Origin is the file that names the server.
	Origin string
}

type mcpTable struct {
	Command        []string          `toml:"command"`
	URL            string            `toml:"url"`
	Env            map[string]string `toml:"env"`
	Headers        map[string]string `toml:"headers"`
	OAuth          OAuth             `toml:"oauth"`
	Enabled        *bool             `toml:"enabled"`
	WaitSeconds    *int              `toml:"wait_seconds"`
	TimeoutSeconds *int              `toml:"timeout_seconds"`
}

const (
	defaultWaitSeconds = 5
	defaultCallSeconds = 300
	wantServerURL      = "must be an http or https URL, such as http://localhost:3000/mcp"
	reference          = `\$\{[A-Za-z_]\w*\}`
)

func (m mcpTable) check(name string) (key []string, problem string) {
	// The name becomes the middle of mcp__SERVER__TOOL, which has at most 64 characters.
	if !matches(`^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$`, name) || len(name) > 32 {
		return nil, "must have a name of at most 32 letters, digits, - and inner single _, as it becomes part of its tools' names"
	}
	return m.checkValues()
}

func (m mcpTable) checkValues() (key []string, problem string) {
	local, remote := len(m.Command) > 0, m.URL != ""
	switch wait, timeout := valueOr(m.WaitSeconds, 0), valueOr(m.TimeoutSeconds, 1); {
	case local && remote:
		return []string{"url"}, "does not go with command: keep one of them"
	case !local && !remote && valueOr(m.Enabled, true):
		return nil, `needs a command, such as ["npx", "SERVER"], or a url`
	case local && checkCommand(m.Command) != "":
		return []string{"command"}, checkCommand(m.Command)
	case remote && !strings.Contains(m.URL, "${") && !isServerURL(m.URL):
		return []string{"url"}, wantServerURL
	case local && len(m.Headers) > 0:
		return []string{"headers"}, "goes with url; a command takes env"
	case remote && len(m.Env) > 0:
		return []string{"env"}, "goes with command; a url takes headers"
	case wait < 0 || wait > maxSeconds:
		return []string{"wait_seconds"}, "must be from 0 to 86400"
	case timeout < 1 || timeout > maxSeconds:
		return []string{"timeout_seconds"}, wantSeconds
	}
	for variable := range m.Env {
		if variable == "" || strings.ContainsAny(variable, "= ") {
			return []string{"env"}, `must map variables' names to values, as in { TOKEN = "${MY_TOKEN}" }`
		}
	}
	if !areHeaders(m.Headers) {
		return []string{"headers"}, wantHeaders
	}
	return m.OAuth.check(remote)
}

func isServerURL(raw string) bool {
	u, err := url.Parse(raw)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (c *Config) servers() []MCPServer {
	var servers []MCPServer
	for _, name := range slices.Sorted(maps.Keys(c.merged.MCP)) {
		if table := c.merged.MCP[name]; valueOr(table.Enabled, true) {
			servers = append(servers, c.server(name, table))
		}
	}
	return servers
}

func (c *Config) server(name string, table mcpTable) MCPServer {
	s := MCPServer{
		Name:    name,
		Wait:    time.Duration(valueOr(table.WaitSeconds, defaultWaitSeconds)) * time.Second,
		Timeout: time.Duration(valueOr(table.TimeoutSeconds, defaultCallSeconds)) * time.Second,
		Origin:  c.File,
	}
	if _, local := c.workspace.MCP[name]; local {
		s.Origin = c.workspace.path
	}
	expand := func(text string) string {
		return substitute(text, func(variable string) string {
			if c.env(variable) == "" {
				s.Problem = cmp.Or(s.Problem, "it needs the variable "+variable+", which is not set")
			}
			return c.env(variable)
		})
	}
	for _, word := range table.Command {
		s.Command = append(s.Command, expand(word))
	}
	for _, variable := range slices.Sorted(maps.Keys(table.Env)) {
		s.Env = append(s.Env, variable+"="+expand(table.Env[variable]))
	}
	s.Headers = maps.Clone(table.Headers)
	for _, header := range slices.Sorted(maps.Keys(s.Headers)) {
		s.Headers[header] = expand(s.Headers[header])
	}
	s.URL, s.OAuth = expand(table.URL), table.OAuth
	s.OAuth.ClientID, s.OAuth.ClientSecret = expand(s.OAuth.ClientID), expand(s.OAuth.ClientSecret)
	if table.URL != "" && !isServerURL(s.URL) {
		s.Problem = cmp.Or(s.Problem, "its url "+wantServerURL)
	}
	return s
}

// substitute replaces each ${VARIABLE}. Any other $ stays, for a shell to read.
func substitute(text string, value func(variable string) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return regexp.MustCompile(reference).ReplaceAllStringFunc(text, func(match string) string { return value(match[2 : len(match)-1]) })
}

// secrets finds the values to conceal, by the names of their variables, headers and parameters.
// Not every ${VARIABLE} is a secret: a server is given ${HOME} in the same way as a token.
func (m mcpTable) secrets(env func(string) string) []string {
	const shortestToken = 12 // A short password such as "postgres" is an ordinary word too.
	var found []string
	collect := func(name, value string) {
		if matches(`(?i)(key|token|secret|passw(or)?d|authorization|credentials?|cookie|(^|[_-])(pat|auth))$`, name) && !filepath.IsAbs(value) && len(value) >= shortestToken {
			found = append(found, value[strings.LastIndex(value, " ")+1:]) // This drops a scheme such as Bearer.
		}
	}
	expand := func(text string) string {
		return substitute(text, func(variable string) string {
			collect(variable, env(variable))
			return env(variable)
		})
	}
	for name, value := range union(m.Env, m.Headers) {
		collect(name, expand(value))
	}
	collect("client_secret", expand(m.OAuth.ClientSecret))
	expand(strings.Join(m.Command, " "))
	if u, err := url.Parse(expand(m.URL)); err == nil {
		password, _ := u.User.Password()
		collect("password", password)
		for name, values := range u.Query() {
			collect(name, values[0])
		}
	}
	return found
}

const backslashAdvice = `put a Windows path in single quotes, as in 'C:\tools\node.exe'`

// checkCommand checks a program and its arguments. In double quotes, TOML reads
// the \t of "C:\tools" as a tab.
func checkCommand(words []string) (problem string) {
	mangled := func(word string) bool { return matches(`^([A-Za-z]:|\.\.?)[[:cntrl:]]`, word) }
	switch {
	case len(words) == 0 || words[0] == "":
		return "must start with a program"
	case strings.ContainsFunc(words[0], unicode.IsControl) || slices.ContainsFunc(words, mangled):
		return "has a path whose backslash was read as an escape: " + backslashAdvice
	}
	return ""
}
