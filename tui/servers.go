package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// Servers is the MCP servers of this process.
type Servers interface {
	// Changed is closed at the next change of Status.
	Changed() <-chan struct{}
	Status() []mcp.Status
	// Restart does not wait for the server.
	Restart(name string) error
}

// watchServers starts the servers, if nothing else has, and follows their state from then on.
func (c *controller) watchServers() {
	if c.servers != nil || c.options.Servers == nil {
		return
	}
	servers := c.options.Servers()
	changed := servers.Changed()
	c.servers = servers
	c.serversChanged(servers.Status())
	c.spawn(func(ctx context.Context) {
		for {
			select {
			case <-changed:
				changed = servers.Changed()
				status := servers.Status()
				c.post(func() { c.serversChanged(status) })
			case <-ctx.Done():
				return
			}
		}
	})
}

func (c *controller) serversChanged(now []mcp.Status) {
	for i, s := range now {
		if s.State == mcp.Failed && (i >= len(c.serverStatus) || c.serverStatus[i].State != mcp.Failed) {
			c.notices.warn("MCP server " + inline(s.Name) + " failed (see /mcp): " + s.Problem)
		}
	}
	c.serverStatus = now
}

func (c *controller) showServers() {
	c.watchServers()
	c.pick(&picker{
		name: "MCP servers", empty: "No MCP server is configured. Add a table [mcp.NAME] with a command or a url to the config.",
		source: c.serverItems,
		actions: []action{
			{tcell.KeyEnter, "Enter for details", c.openServer},
			{tcell.KeyCtrlR, "Ctrl+R to restart", func(name string) { c.notices.report(c.servers.Restart(name)) }},
		},
	})
}

func (c *controller) serverItems() (items []item) {
	for _, s := range c.serverStatus {
		state, detail := transcript.CallRunning, string(s.State)
		switch s.State {
		case mcp.Ready:
			state, detail = transcript.CallOK, detail+" · "+english.Plural(len(s.Tools), "tool", "tools")
		case mcp.Failed:
			state = transcript.CallFailed
		}
		if s.Problem != "" {
			detail += " · " + inline(s.Problem)
		}
		items = append(items, item{id: s.Name, name: s.Name, mark: stateMark(state), detail: styled.New(detail, styled.Dim)})
	}
	return items
}

// openServer has all of a server's problem, and its tools by the names that rules use.
func (c *controller) openServer(name string) {
	for _, s := range c.serverStatus {
		if s.Name == name {
			c.view("MCP server "+name+" · "+string(s.State), slices.Concat(
				marked("! ", styled.Yellow, s.Problem, styled.Yellow),
				marked("  ", styled.Plain, english.Plural(len(s.Tools), "tool", "tools"), styled.Bold),
				marked("  ", styled.Plain, strings.Join(s.Tools, "\n"), styled.Plain),
			))
		}
	}
}
