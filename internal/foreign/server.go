package foreign

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent/internal/setup"
)

// Server is an MCP server as another program's file describes it. It has a Command or a URL.
type Server struct {
	// Name is spelt as in the file. ServerName gives ours.
	Name    string
	Command []string
	Env     map[string]string
	// EnvFile names a file of more variables, and Dir the folder to run in. Both may be empty or relative.
	EnvFile, Dir string
	URL          string
	Headers      map[string]string
	OAuth        OAuth
	// Timeout bounds a call. It is zero if the file sets none.
	Timeout time.Duration
	// DeniedTools are tools that the file turns off.
	DeniedTools []string
	// Restricted says that the file turns off every tool but OnlyTools, which may be empty.
	Restricted bool
	OnlyTools  []string
	// Inputs maps the ID of each input that VS Code would ask for to its default, which may be empty.
	Inputs map[string]string
	// Literal says that Command and Env hold no variables to expand.
	Literal bool
}

// OAuth is what a file says about signing in to a server.
type OAuth struct {
	ClientID, ClientSecret string
	CallbackPort           int
	Scopes                 []string
}

// ParseServers reads an MCP file of Claude Code, Cursor or VS Code. Each also takes the others' spellings,
// since people copy entries between them.
func ParseServers(text string, report *setup.File) ([]Server, error) {
	var top object
	if err := decodeJSON(text, &top); err != nil {
		return nil, err
	}
	inputs := takeInputs(top)
	var servers []Server
	for _, key := range []string{"mcpServers", "servers"} {
		table, ok := top.takeObject(key)
		if !ok {
			report.Warn(key, "it must be an object that maps names to servers")
		}
		servers = append(servers, parseEach(table, report, parseServer)...)
	}
	for _, key := range top.keys() {
		if entry, _ := top[key].(map[string]any); entry["command"] != nil || entry["url"] != nil {
			delete(top, key)
			report.Warn(key, `a server belongs inside "mcpServers"`)
		}
	}
	top.skipRest("", report)
	for i := range servers {
		servers[i].Inputs = inputs
	}
	return servers, nil
}

func takeInputs(top object) map[string]string {
	inputs := map[string]string{}
	list, _ := top.take("inputs").([]any)
	for _, item := range list {
		input, _ := item.(map[string]any)
		id, _ := asText(input["id"])
		inputs[id], _ = asText(input["default"])
	}
	return inputs
}

// TurnsOff reports whether the file turns off the tool that the server lists under this name.
func (s Server) TurnsOff(tool string) bool {
	return slices.Contains(s.DeniedTools, tool) || s.Restricted && !slices.Contains(s.OnlyTools, tool)
}

// Label names the server in a report.
func (s Server) Label() string { return "the MCP server " + s.Name }

var (
	errTurnedOff = errors.New("the file turns it off")
	errTransport = errors.New("agent connects by stdio or Streamable HTTP: give the server's address for that, which often ends in /mcp")
)

const maxServers = 200

// parseEach parses a table of servers, and reports those that cannot be used.
func parseEach(table object, report *setup.File, parse func(*Server, object) error) (servers []Server) {
	if len(table) > maxServers {
		report.Warn("every MCP server", fmt.Sprintf("there are over %d", maxServers))
		return nil
	}
	for _, name := range table.keys() {
		s := Server{Name: name}
		entry, _ := table.takeObject(name)
		err := parse(&s, entry)
		if err == nil && (len(s.Command) > 0) == (s.URL != "") {
			err = errors.New("it needs either a command or a url")
		}
		switch {
		case errors.Is(err, errTurnedOff), errors.Is(err, errTransport):
			report.Skip(s.Label(), err.Error())
		case err != nil:
			report.Warn(s.Label(), err.Error())
		default:
			entry.skipRest(name+".", report)
			servers = append(servers, s)
		}
	}
	return servers
}

// fields takes a server's values from its entry, and remembers the first that has the wrong type.
type fields struct {
	entry object
	err   error
}

func (f *fields) check(ok bool, key, want string) {
	if !ok && f.err == nil {
		f.err = fmt.Errorf("its %s must be %s", key, want)
	}
}

func (f *fields) text(key string) string {
	text, ok := f.entry.takeText(key)
	f.check(ok, key, "a text")
	return text
}

func (f *fields) list(key string) []string {
	list, ok := f.entry.takeList(key)
	f.check(ok, key, "a list of texts")
	return list
}

func (f *fields) table(key string) map[string]string {
	table, ok := f.entry.takeMap(key)
	f.check(ok, key, "a map of names to texts")
	return table
}

// command returns the program followed by its arguments, or nil if there is no program.
func (f *fields) command() []string {
	program, args := strings.TrimSpace(f.text("command")), f.list("args")
	if program == "" {
		return nil
	}
	return append([]string{program}, args...)
}

func parseServer(s *Server, entry object) error {
	f := fields{entry: entry}
	if entry.take("disabled") == true || entry.take("enabled") == false {
		return errTurnedOff
	}
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(f.text("type"))) {
	case "", "stdio", "local", "http", "streamablehttp", "sse": // Connecting finds out which transport a URL speaks.
	default:
		return errTransport
	}
	s.Command, s.Env, s.EnvFile, s.Dir = f.command(), f.table("env"), f.text("envFile"), f.text("cwd")
	s.URL, s.Headers, s.DeniedTools = strings.TrimSpace(f.text("url")), f.table("headers"), f.list("disabledTools")
	s.OAuth = f.oauth()
	return f.err
}

// oauth reads Claude Code's key oauth, or Cursor's key auth.
func (f *fields) oauth() OAuth {
	table, ok := f.entry.takeObject("oauth")
	if table == nil && ok {
		table, ok = f.entry.takeObject("auth")
	}
	inner := fields{entry: table}
	port, _ := strconv.Atoi(inner.text("callbackPort")) // Zero means any free port.
	o := OAuth{ClientID: cmp.Or(inner.text("clientId"), inner.text("CLIENT_ID")), ClientSecret: inner.text("CLIENT_SECRET"), CallbackPort: port}
	for _, scopes := range inner.list("scopes") {
		o.Scopes = append(o.Scopes, strings.Fields(scopes)...)
	}
	f.check(ok && inner.err == nil, "oauth", "an object with keys such as clientId")
	for key, value := range table { // This puts the other keys back, to be reported as unused.
		f.entry["oauth."+key] = value
	}
	return o
}

// ParseClaudeState reads ~/.claude.json. It returns the servers that the user has added for one of the
// projects, those for every project, and the names of the servers that the user has turned off in the projects.
func ParseClaudeState(text string, projects []string, report *setup.File) (local, global []Server, disabled []string, err error) {
	// The file can hold megabytes of history, so only these parts are decoded.
	var state struct {
		Servers  object                     `json:"mcpServers"`
		Projects map[string]json.RawMessage `json:"projects"`
	}
	if err := decodeJSON(text, &state); err != nil {
		return nil, nil, nil, err
	}
	for _, folder := range projects {
		var project object
		if decodeJSON(string(state.Projects[folder]), &project) != nil {
			report.Warn("the project "+folder, "it must be an object")
		}
		servers, _ := project.takeObject("mcpServers")
		local = append(local, parseEach(servers, report, parseServer)...)
		for _, key := range []string{"disabledMcpjsonServers", "disabledMcpServers"} {
			names, _ := project.takeList(key)
			disabled = append(disabled, names...)
		}
	}
	report.Skip("all but its MCP servers", "that is Claude Code's own state")
	return local, parseEach(state.Servers, report, parseServer), disabled, nil
}

const maxServerName = 32

// ServerName returns the name that a server has here, which becomes a part of its tools' names.
// A name that our config accepts stays as it is.
func ServerName(name string) string {
	words := strings.FieldsFunc(sanitize(name, ""), func(r rune) bool { return r == '_' })
	valid := strings.Join(words, "_")
	if valid != "" && len(valid) <= maxServerName {
		return valid
	}
	sum := sha256.Sum256([]byte(sanitize(name, "")))
	return fmt.Sprintf("%.*s-%x", maxServerName-7, cmp.Or(valid, "server"), sum[:3])
}

// sanitize replaces each character that cannot be in a tool's name, and is not in keep, as Claude Code does.
func sanitize(name, keep string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || isWordRune(r) || strings.ContainsRune(keep, r) {
			return r
		}
		return '_'
	}, name)
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z'
}
