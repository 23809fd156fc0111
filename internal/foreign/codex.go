package foreign

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/pelletier/go-toml/v2"

	"agent/internal/setup"
)

// ParseCodexConfig reads the MCP servers in Codex's config.toml.
func ParseCodexConfig(text string, report *setup.File) ([]Server, error) {
	var decoded map[string]any
	if err := toml.Unmarshal([]byte(text), &decoded); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d is not valid TOML", line)
		}
		return nil, errors.New("it is not valid TOML")
	}
	top := object(decoded)
	table, ok := top.takeObject("mcp_servers")
	if !ok {
		report.Warn("mcp_servers", "it must be a table")
	}
	servers := parseEach(table, report, parseCodexServer)
	top.skipRest("", report)
	return servers, nil
}

func parseCodexServer(s *Server, entry object) error {
	f := fields{entry: entry}
	if entry.take("enabled") == false {
		return errTurnedOff
	}
	entry.take("env_vars") // These pass variables on to a server, which here has them all anyway.
	s.Literal, s.Command, s.Env, s.Dir = true, f.command(), f.table("env"), f.text("cwd")
	s.URL, s.Headers, s.DeniedTools = f.text("url"), f.table("http_headers"), f.list("disabled_tools")
	s.Restricted = entry["enabled_tools"] != nil
	s.OnlyTools = f.list("enabled_tools")
	for header, variable := range f.table("env_http_headers") {
		s.Headers[header] = "${" + variable + ":-}"
	}
	if variable := f.text("bearer_token_env_var"); variable != "" {
		s.Headers["Authorization"] = "Bearer ${" + variable + "}"
	}
	const day = 24 * 60 * 60
	if seconds, err := strconv.ParseFloat(f.text("tool_timeout_sec"), 64); err == nil && seconds > 0 {
		s.Timeout = time.Duration(min(seconds, day) * float64(time.Second))
	}
	return f.err
}
