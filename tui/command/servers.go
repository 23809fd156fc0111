package command

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/list"
	"agent/tui/sheet"
	"agent/tui/styled"
	pane "agent/tui/transcript"
)

// servers runs /mcp, and warns when an MCP server fails.
type servers struct {
	*Env
	watching bool
}

// watch starts the servers, if nothing else has, and follows their state from then on.
func (s *servers) watch() {
	if s.watching {
		return
	}
	s.watching = true
	first, err := call(s.Env, session.ReadServers{})
	s.update(first.List, err)
	s.Scope.Spawn(func(ctx context.Context) {
		for changed := first.Changed; ; {
			select {
			case <-changed:
				now, err := call(s.Env, session.ReadServers{})
				changed = now.Changed
				s.Scope.Post(func() { s.update(now.List, err) })
			case <-ctx.Done():
				return
			}
		}
	})
}

// update warns of each server that has failed since the last update.
func (s *servers) update(now []session.Server, err error) {
	s.Notices.Report(err)
	before := s.Reported.servers
	for i, server := range now {
		if server.State == session.ServerFailed && (i >= len(before) || before[i].State != session.ServerFailed) {
			s.Notices.Warn("MCP server " + styled.Inline(server.Name) + " failed (see /mcp): " + server.Problem)
		}
	}
	s.Reported.servers = now
}

func (s *servers) show() {
	s.watch()
	p := &sheet.Picker{
		Name: "MCP servers", Source: s.items,
		Empty: "No MCP server is configured. Add one with `agent mcp add`, or as a table [mcp.NAME] in the config.",
	}
	restart := func(name string) { s.Notices.Report(s.do(session.RestartServer{Name: name})) }
	s.Sheets.Pick(p, "Enter for details", s.open, sheet.Action{Key: tcell.KeyCtrlR, Hint: "Ctrl+R to restart", Do: restart})
}

func (s *servers) items() (items []list.Item) {
	for _, server := range s.Reported.servers {
		state, detail := transcript.CallRunning, server.State
		switch server.State {
		case session.ServerReady:
			state, detail = transcript.CallOK, detail+" · "+english.Plural(len(server.Tools), "tool", "tools")
		case session.ServerFailed:
			state = transcript.CallFailed
		}
		if server.Problem != "" {
			detail += " · " + styled.Inline(server.Problem)
		}
		items = append(items, list.Item{ID: server.Name, Name: server.Name, Mark: pane.StateMark(state), Detail: styled.New(detail, styled.Dim)})
	}
	return items
}

// open shows a server's whole problem, and its tools under the names that permission rules use.
func (s *servers) open(name string) {
	for _, server := range s.Reported.servers {
		if server.Name == name {
			s.Sheets.View("MCP server "+name+" · "+server.State, slices.Concat(
				styled.Marked("! ", styled.Yellow, server.Problem, styled.Yellow),
				styled.Marked("  ", styled.Plain, english.Plural(len(server.Tools), "tool", "tools"), styled.Bold),
				styled.Paragraph(strings.Join(server.Tools, "\n")),
			))
		}
	}
}
