package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// document is the shape of config.toml.
type document struct {
	Model                string                    `toml:"model"`
	StreamTimeoutSeconds int                       `toml:"stream_timeout_seconds"`
	Effort               string                    `toml:"effort"`
	Temperature          *float64                  `toml:"temperature"`
	Profile              string                    `toml:"profile"`
	Mode                 string                    `toml:"mode"`
	Inherit              []string                  `toml:"inherit"`
	Sandbox              sandboxTable              `toml:"sandbox"`
	Permissions          Permissions               `toml:"permissions"`
	Companion            Companion                 `toml:"companion"`
	Terminal             Terminal                  `toml:"terminal"`
	Providers            map[string]providerTable  `toml:"providers"`
	Models               map[string]modelTable     `toml:"models"`
	Profiles             map[string]Profile        `toml:"profiles"`
	MCP                  map[string]mcpTable       `toml:"mcp"`
	Guest                guestTable                `toml:"guest"`
	Connectors           map[string]connectorTable `toml:"connectors"`
	Hooks                hookTables                `toml:"hooks"`

	path, text string
}

type providerTable struct {
	API     string            `toml:"api"`
	BaseURL string            `toml:"base_url"`
	KeyEnv  string            `toml:"key_env"`
	Headers map[string]string `toml:"headers"`
	Cloud   string            `toml:"cloud"`
	Region  string            `toml:"region"`
	Project string            `toml:"project"`
}

const (
	defaultStreamTimeoutSeconds = 300
	maxSeconds                  = 24 * 60 * 60
	wantSeconds                 = "must be from 1 to 86400"
	maxTemperature              = 2
	wantTemperature             = "must be from 0 to 2"
	wantModel                   = "must be PROVIDER/MODEL, such as " + exampleModel
)

func parse(path, text string) (document, error) {
	doc := document{path: path, text: text}
	if text == "" {
		return doc, nil
	}
	if countKeys(text) > maxKeys {
		return doc, fmt.Errorf("%s has over %d keys, which is too many for a config", path, maxKeys)
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc); err != nil {
		return doc, explain(path, text, err)
	}
	doc.cleanKeywords()
	return doc, doc.errorAt(doc.check())
}

// maxKeys limits the keys in a file, because the decoder's time grows with the square of their number.
const maxKeys = 5000

// countKeys counts each part of a dotted key or a table's name, and each inline
// table, as far as the text is valid.
func countKeys(text string) (n int) {
	var count func(node *unstable.Node)
	count = func(node *unstable.Node) {
		if node.Kind == unstable.Key || node.Kind == unstable.InlineTable {
			n++
		}
		for children := node.Children(); children.Next(); {
			count(children.Node())
		}
	}
	var parser unstable.Parser
	for parser.Reset([]byte(text)); n <= maxKeys && parser.NextExpression(); {
		count(parser.Expression())
	}
	return n
}

// errorAt returns the error for a problem with key, or nil if problem is empty.
func (d document) errorAt(key []string, problem string) error {
	if problem == "" {
		return nil
	}
	return keyError(d.path, lineOf(d.text, key), key, problem)
}

// sets reports whether the file has the key, even with a zero value.
func (d document) sets(key ...string) bool {
	var value any
	if toml.Unmarshal([]byte(d.text), &value) != nil {
		return false
	}
	for _, part := range key {
		table, _ := value.(map[string]any)
		value = nil
		for name := range table {
			if strings.EqualFold(name, part) {
				value = table[name]
			}
		}
	}
	return value != nil
}

// over returns base with d's values in place of its own. A named table replaces the whole
// table of that name. Permissions and providers are not merged, because their users
// need to know which file each came from.
func (d document) over(base document) document {
	base.Model = cmp.Or(d.Model, base.Model)
	base.Effort = cmp.Or(d.Effort, base.Effort)
	base.Temperature = cmp.Or(d.Temperature, base.Temperature)
	base.Profile = cmp.Or(d.Profile, base.Profile)
	base.Mode = cmp.Or(d.Mode, base.Mode)
	base.Sandbox.Writable = slices.Concat(base.Sandbox.Writable, d.Sandbox.Writable)
	base.StreamTimeoutSeconds = cmp.Or(d.StreamTimeoutSeconds, base.StreamTimeoutSeconds)
	if d.Companion.Start || base.Companion.Start && d.sets("companion", "start") {
		base.Companion.Start = d.Companion.Start
	}
	if d.Companion.Port != 0 || base.Companion.Port != 0 && d.sets("companion", "port") {
		base.Companion.Port = d.Companion.Port
	}
	base.Companion.Token = cmp.Or(d.Companion.Token, base.Companion.Token)
	base.Companion.Hosts = slices.Concat(base.Companion.Hosts, d.Companion.Hosts)
	base.Terminal.Mouse = cmp.Or(d.Terminal.Mouse, base.Terminal.Mouse)
	base.Terminal.Notify = cmp.Or(d.Terminal.Notify, base.Terminal.Notify)
	base.Models = union(base.Models, d.Models)
	base.Profiles = union(base.Profiles, d.Profiles)
	base.MCP = union(base.MCP, d.MCP)
	base.Guest = d.Guest.over(base.Guest)
	base.Connectors = union(base.Connectors, d.Connectors)
	return base
}

func union[T any](tables ...map[string]T) map[string]T {
	all := map[string]T{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// check finds the first value that has the right type and still cannot be used.
// A problem never quotes a value that may be a secret.
func (d document) check() (key []string, problem string) {
	if key, problem := checkChoice(d.Model, d.Effort); problem != "" {
		return key, problem
	}
	if n := d.StreamTimeoutSeconds; n < 0 || n > maxSeconds || n == 0 && d.sets("stream_timeout_seconds") {
		return []string{"stream_timeout_seconds"}, wantSeconds
	}
	if !inRange(d.Temperature, maxTemperature) {
		return []string{"temperature"}, wantTemperature
	}
	if err := CheckMode(d.Mode); err != nil {
		return []string{"mode"}, err.Error()
	}
	if problem := checkInherit(d.Inherit); problem != "" {
		return []string{"inherit"}, problem
	}
	if key, problem := d.Sandbox.check(); problem != "" {
		return []string{"sandbox", key}, problem
	}
	if key, problem := d.Companion.check(); problem != "" {
		return []string{"companion", key}, problem
	}
	if !slices.Contains([]string{"", NotifyBell, NotifyDesktop, NotifyOff}, d.Terminal.Notify) {
		return []string{"terminal", "notify"}, `must be "bell", "desktop" or "off"`
	}
	if key, problem := checkEach("providers", d.Providers, providerTable.check); problem != "" {
		return key, problem
	}
	if key, problem := checkEach("models", d.Models, modelTable.check); problem != "" {
		return key, problem
	}
	if key, problem := checkEach("profiles", d.Profiles, Profile.check); problem != "" {
		return key, problem
	}
	if key, problem := d.Guest.check(); problem != "" {
		return append([]string{"guest"}, key...), problem
	}
	if key, problem := checkEach("connectors", d.Connectors, connectorTable.check); problem != "" {
		return key, problem
	}
	if key, problem := d.Hooks.check(); problem != "" {
		return key, problem
	}
	return checkEach("mcp", d.MCP, mcpTable.check)
}

func checkEach[T any](section string, tables map[string]T, check func(T, string) ([]string, string)) (key []string, problem string) {
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if key, problem := check(tables[name], name); problem != "" {
			return append([]string{section, name}, key...), problem
		}
	}
	return nil, ""
}

// checkChoice checks the keys `model` and `effort`, which several tables have.
func checkChoice(model, effort string) (key []string, problem string) {
	if _, _, ok := splitName(model); model != "" && !ok {
		return []string{"model"}, wantModel
	}
	if CheckEffort(effort) != nil {
		return []string{"effort"}, "must be one of " + strings.Join(Efforts, ", ")
	}
	return nil, ""
}

func (c Companion) check() (key, problem string) {
	if c.Port < 0 || c.Port > 65535 {
		return "port", "must be from 1 to 65535, or 0 for any free port"
	}
	if !matches(`^[\w.~-]*$`, c.Token) {
		return "token", "travels in a link, so it may hold only letters, digits and - . _ ~"
	}
	for _, host := range c.Hosts {
		if host == "" || strings.ContainsAny(host, "/* ") {
			return "hosts", `must hold host names such as "dev.example.com", with no scheme, path or wildcard`
		}
	}
	return "", ""
}

func (p providerTable) check(name string) (key []string, problem string) {
	cloud := p.cloud(name)
	_, validURL := baseURL(p.BaseURL)
	switch {
	case name == "" || strings.Contains(name, "/"):
		return nil, "must have a name, with no slash in it"
	case p.API != "" && FindAPI(p.API).Name == "":
		return []string{"api"}, "must be " + apiChoices()
	case p.KeyEnv != "" && !matches(`^[A-Za-z_]\w*$`, p.KeyEnv):
		return []string{"key_env"}, "must be the name of the environment variable that holds the key, not the key itself"
	case !areHeaders(p.Headers):
		return []string{"headers"}, wantHeaders
	case p.Cloud != "" && !slices.Contains(Clouds, p.Cloud):
		return []string{"cloud"}, `must be "azure", "bedrock" or "vertex"`
	case p.Region != "" && cloud != Bedrock && cloud != Vertex:
		return []string{"region"}, `goes with cloud = "bedrock" or "vertex"`
	case !isRegion(p.Region):
		return []string{"region"}, wantRegion
	case p.Project != "" && cloud != Vertex:
		return []string{"project"}, `goes with cloud = "vertex"`
	case p.BaseURL == "" && builtIn(name).Name == "" && cloud == "":
		return nil, "needs a base_url, such as " + exampleURL
	case p.BaseURL != "" && !validURL:
		return []string{"base_url"}, wantURL
	}
	return nil, ""
}

func matches(pattern, value string) bool {
	return regexp.MustCompile(pattern).MatchString(value)
}

// keyword returns a value that is chosen from a fixed list, as the list spells it.
func keyword(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// cleanKeywords converts the values that come from a fixed list to lower case, so that the user can write them in any case.
func (d *document) cleanKeywords() {
	d.Effort, d.Mode = CleanEffort(d.Effort), CleanMode(d.Mode)
	d.Terminal.Notify = keyword(d.Terminal.Notify)
	for i, name := range d.Inherit {
		d.Inherit[i] = keyword(name)
	}
	for name, table := range d.Providers {
		table.API, table.Cloud = keyword(table.API), keyword(table.Cloud)
		d.Providers[name] = table
	}
	for name, table := range d.Models {
		table.Effort = CleanEffort(table.Effort)
		d.Models[name] = table
	}
	for name, profile := range d.Profiles {
		profile.Effort = CleanEffort(profile.Effort)
		d.Profiles[name] = profile
	}
}
