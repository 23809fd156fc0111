// Package command has the slash commands, such as /model and /sessions.
//
// A command turns what the user typed into commands of the session contract, and shows the
// result as a notice or a sheet. To add one, write its function on a type that embeds *Env and
// give it a row in New. The menu and /help are made from those rows. All code here runs on the
// event loop, except for the work that it gives to the Scope.
package command

import (
	"context"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/list"
	"agent/tui/loop"
	"agent/tui/notice"
	"agent/tui/sheet"
	"agent/tui/status"
	"agent/tui/styled"
	pane "agent/tui/transcript"
)

// Env is what the commands act on: one session, and the components that show it.
type Env struct {
	Host    session.Host
	Session session.Held
	// Fold may lack the start of the session until CompleteFold is called.
	Fold         *transcript.Fold
	CompleteFold func()

	Scope      *loop.Scope
	Sheets     *sheet.Stack
	Notices    *notice.Board
	Transcript *pane.View
	Draft      Draft
	// Send takes the messages below, and those of package tui/transcript.
	Send func(msg any)

	// Models and Export may be nil. They are described at tui.Options.
	Models   func() []status.Model
	Export   func(context.Context, Export) (string, error)
	Environ  []string
	Demo     bool
	Reported *Reported
}

// Draft is the composer's text.
type Draft interface {
	Text() string
	SetText(string)
}

// Reported remembers the problems that the user has been told of. It outlasts
// an Env, so that switching to another session does not report them again.
type Reported struct {
	servers        []session.Server
	promptProblems []string
}

// The messages that commands send.
type (
	// Switch asks to show another session. By then the Scope is closed and the previous
	// session is released. Err is the error from releasing it, and Notes are for the new screen.
	Switch struct {
		Session session.Held
		Notes   []string
		Err     error
	}
	// Search asks for a search that starts with Query.
	Search struct{ Query string }
	// ToggleMouse asks to release the mouse, or to take it back.
	ToggleMouse struct{}
)

// Set is the commands of one session, and those parts of them that keys and frames use too.
type Set struct {
	*Registry
	Settings   *Settings
	Compaction *Compaction
	Rewinder   Rewinder
	Tasks      Tasks
	Copier     Copier
}

// New returns the commands, in the order of the menu.
func New(e *Env) *Set {
	mcp, compaction := &servers{Env: e}, &Compaction{env: e}
	s := &Set{
		Registry: &Registry{env: e}, Settings: &Settings{Env: e, servers: mcp}, Compaction: compaction,
		Rewinder: Rewinder{e, compaction}, Tasks: Tasks{e}, Copier: Copier{e},
	}
	sessions := switcher{e, s.Settings, compaction}
	s.builtIn = []command{
		{"help", "", "show the keys and commands", noArguments(s.showHelp)},
		{"model", "[PROVIDER/MODEL]", "change the model", s.Settings.chooseModel},
		{"effort", "[LEVEL]", "set how much the model reasons", s.Settings.chooseEffort},
		{"profile", "[NAME]", "change the role: instructions and tools", s.Settings.chooseProfile},
		{"new", "", "start a new session; this one is kept", noArguments(func() { sessions.open("") })},
		{"sessions", "", "open, trash or restore a session", noArguments(sessions.showList)},
		{"rename", "[TITLE]", "change this session's title", sessions.rename},
		{"fork", "", "continue in a copy of this session", sessions.forkShown},
		{"rewind", "", "go back to an earlier prompt, with a preview", func(string) error { return s.Rewinder.Start() }},
		{"diff", "", "show what the agent's tools have changed", noArguments(e.showChanges)},
		{"search", "[TEXT]", "search the transcript", func(query string) error {
			e.Send(Search{query})
			return nil
		}},
		{"copy", "[code|all]", "copy the last reply, its last code block, or everything", s.Copier.run},
		{"mouse", "", "release the mouse to select text, or take it back", noArguments(func() { e.Send(ToggleMouse{}) })},
		{"export", "[md|html] [FILE]", "write this session to a file", exporter{e}.run},
		{"deliveries", "", "list what was delivered, to view in the browser", noArguments(e.showDeliveries)},
		{"permissions", "", "list the rules in force, and remove one", noArguments(permissions{e}.show)},
		{"tasks", "", "list subagents and background jobs", noArguments(s.Tasks.show)},
		{"mcp", "", "list MCP servers, and restart one", noArguments(mcp.show)},
		{"compact", "", "summarise the conversation, to free context", noArguments(compaction.start)},
		{"companion", "", "open this session in the browser", noArguments(func() { e.Send(pane.Show{}) })},
		{"quit", "", "leave; `agent -c` continues", noArguments(s.Quit)},
	}
	return s
}

// Quit stops the program. It asks first if that would interrupt sessions that work in the background.
func (s *Set) Quit() {
	stop, background := func() { s.env.Scope.Stop(nil) }, s.env.Host.Background()
	if len(background) == 0 {
		stop()
		return
	}
	body := styled.Paragraph("Quitting interrupts what is still working in the background:")
	for _, b := range background {
		body = append(body, styled.Marked("● ", styled.Cyan, styled.Inline(b.Title), styled.Bold)...)
	}
	s.env.Sheets.Confirm("Quit?", body, sheet.Choice{Name: "Interrupt and quit", Do: stop})
}

// call sends a command that cannot be cancelled to the session on the screen.
func call[R any](e *Env, command session.Returning[R]) (R, error) {
	return session.Call(context.WithoutCancel(e.Scope.Context), e.Session, command)
}

// do is call for a command that has no result.
func (e *Env) do(command session.Returning[session.None]) error {
	_, err := call(e, command)
	return err
}

// option returns a picker's item whose ID is its name. It is marked if the name equals current.
func option(name, detail, current string) list.Item {
	return list.Item{ID: name, Name: name, Detail: styled.New(styled.Inline(detail), styled.Dim), Current: name == current}
}
