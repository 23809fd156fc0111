package config

import "time"

// MCPServer is an [mcp.NAME] table. It has a Command or a URL.
type MCPServer struct {
	Name    string
	Command []string
	// Env is added to the command's environment, as NAME=VALUE.
	Env     []string
	URL     string
	Headers map[string]string
	// Wait is how long after the server's start a run waits for its tools.
	Wait time.Duration
	// Timeout bounds a call.
	Timeout time.Duration
	// Problem says why the server cannot be started, such as a variable that is not set.
	Problem string
}
