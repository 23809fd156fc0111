package network

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// AgentHost is the name at which a command reaches Options.Handler, through the proxy.
const AgentHost = "agent.internal"

// agentVariable holds the proxy's URL for AgentClient, since a script may change the usual variables.
const agentVariable = "AGENT_SANDBOX_PROXY"

var (
	// proxyVariables are set to the proxy's URL. Those of single tools outrank a proxy in the tool's config file.
	proxyVariables = []string{
		agentVariable, "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy",
		"npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY",
	}
	// bypassVariables list the hosts that programs connect to directly.
	bypassVariables = []string{"NO_PROXY", "no_proxy", "npm_config_noproxy"}
	// javaVariables hold the options of Java's build tools, which ignore the usual variables.
	javaVariables = []string{"MAVEN_OPTS", "GRADLE_OPTS"}
)

// Env returns env with the variables that lead programs to the proxy. The user's own proxy, whose URL may hold a
// password, is left out.
func (c *Command) Env(env []string) []string {
	g := c.gateway
	proxyURL := url.URL{Scheme: "http", Host: g.proxy.address.String()}
	if !g.Supervised() {
		proxyURL.User = url.UserPassword("agent", c.secret)
	}
	bypass := "localhost,127.0.0.1,::1,0.0.0.0"
	if g.options.Isolated && !g.Supervised() {
		bypass = "" // Only the proxy can reach the user's allowed ports.
	}

	added := []string{"NODE_USE_ENV_PROXY=1"}
	for _, name := range proxyVariables {
		added = append(added, name+"="+proxyURL.String())
	}
	for _, name := range bypassVariables {
		added = append(added, name+"="+bypass)
	}
	if g.Supervised() { // A secret among Java's arguments would be visible to other users.
		for _, name := range javaVariables {
			added = append(added, name+"="+strings.TrimSpace(valueOf(env, name)+" "+javaOptions(g.ProxyPort())))
		}
	}

	kept := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name := nameOf(entry)
		return strings.EqualFold(name, "ALL_PROXY") ||
			slices.ContainsFunc(added, func(other string) bool { return strings.EqualFold(name, nameOf(other)) })
	})
	return append(kept, added...)
}

func javaOptions(port int) string {
	return fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d"+
		" -Daether.connector.http.useSystemProperties=true", port)
}

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// valueOf returns the last value that env has for name.
func valueOf(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// ErrOutside is returned by AgentClient in a process that is not sandboxed.
var ErrOutside = errors.New("this command does not run in the sandbox")

// AgentClient returns a client with which a sandboxed command reaches http://AgentHost.
func AgentClient() (*http.Client, error) {
	value := os.Getenv(agentVariable)
	if value == "" {
		return nil, ErrOutside
	}
	proxyURL, err := url.Parse(value)
	if err != nil {
		return nil, errors.New(agentVariable + " is not a URL")
	}
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxyURL), DisableKeepAlives: true}}, nil
}
