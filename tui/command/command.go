// Package command has the slash commands, such as /model and /sessions.
//
// A command turns what the user typed into commands of the session contract, and shows the
// result as a notice or a sheet. To add one, write a method of Env, or of a type that embeds *Env,
// and give it a row in New. The menu and /help are made from those rows. All code here runs on the
// event loop, except for the work that it gives to the Scope.
package command

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/composer"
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
	Draft      *composer.Composer
	// Send takes the messages below, and those of package tui/transcript.
	Send func(msg any)

	// Models, Export, NewWorktree and FinishHeadless may be nil. They are described at tui.Options.
	Models         func() []status.Model
	Export         func(context.Context, Export) (string, error)
	NewWorktree    func(ctx context.Context, name string) (dir string, notes []string, err error)
	FinishHeadless func()
	Environ        []string
	Demo           bool
	Reported       *Reported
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
	Modes      *Modes
	Quitter    *Quitter
}

// New returns the commands, in the order of the menu.
func New(e *Env) *Set {
	mcp, compaction := &servers{Env: e}, &Compaction{Env: e}
	s := &Set{
		Registry: &Registry{Env: e}, Settings: &Settings{Env: e, servers: mcp}, Compaction: compaction,
		Rewinder: Rewinder{e, compaction}, Tasks: Tasks{e}, Modes: &Modes{Env: e}, Quitter: &Quitter{Env: e},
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
		{"worktree", "[NAME]", "start a session on a branch and in a folder of its own", sessions.openWorktree},
		{"rewind", "", "go back to an earlier prompt, or undo a rewind", func(string) error { return s.Rewinder.Start() }},
		{"diff", "[turn]", "show what the session or a turn has changed, and revert a file", s.Rewinder.showChanges},
		{"search", "[TEXT]", "search the transcript", func(query string) error {
			e.Send(pane.Search{Query: query})
			return nil
		}},
		{"copy", "[code|all]", "copy the last reply, its last code block, or everything", e.copyReply},
		{"mouse", "", "release the mouse to select text, or take it back", noArguments(func() { e.Send(ToggleMouse{}) })},
		{"export", "[md|html] [FILE]", "write this session to a file", e.exportSession},
		{"deliveries", "", "list what was delivered, to view in the browser", noArguments(e.showDeliveries)},
		{"permissions", "", "list the mode and the rules in force, and remove one", noArguments(e.showPermissions)},
		{"tasks", "", "list subagents and background jobs", noArguments(s.Tasks.show)},
		{"mcp", "", "list MCP servers, and restart one", noArguments(mcp.show)},
		{"context", "", "show what fills the context window", noArguments(e.showContext)},
		{"compact", "[FOCUS]", "summarise the conversation, to free context", compaction.start},
		{"companion", "", "open this session in the browser", noArguments(func() { e.Send(pane.Show{}) })},
		{"quit", "", "leave; `agent -c` continues", noArguments(s.Quitter.Quit)},
	}
	return s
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

// await sends a command that cannot be cancelled from off the event loop, as
// loop.Scope.Await describes. If the command succeeds, then gets its result.
func await[R any](e *Env, doing string, command session.Returning[R], then func(R)) {
	e.Scope.Await(doing, func(context.Context) (func(), error) {
		result, err := call(e, command)
		return func() { then(result) }, err
	})
}

// option returns a picker's item whose ID is its name. It is marked if the name equals current.
func option(name, detail, current string) list.Item {
	return list.Item{ID: name, Name: name, Detail: styled.New(styled.Inline(detail), styled.Dim), Current: name == current}
}

// command is a slash command.
type command struct {
	name string
	// arguments names what may follow the name, such as "[NAME]". If it is empty, nothing may.
	arguments   string
	description string
	// If run fails, its error is shown and the draft stays as it was.
	run func(arguments string) error
}

// noArguments adapts a function that takes nothing and cannot fail.
func noArguments(do func()) func(string) error {
	return func(string) error {
		do()
		return nil
	}
}

// alias is the name that other programs use for the command, or "". A prompt file of that name wins over it.
func (c command) alias() string {
	return map[string]string{"quit": "exit", "new": "clear", "sessions": "resume", "rewind": "undo"}[c.name]
}

func named(name string) func(command) bool {
	return func(c command) bool { return c.name == name }
}

// Registry finds commands by name: the built-in ones, and one for each prompt file.
type Registry struct {
	*Env
	builtIn []command
}

// yields reports whether a prompt file wins over the built-in command, since users had files of that name first.
func yields(name string) bool { return name == "context" || name == "worktree" }

// all returns the built-in commands, and then the prompt files whose names are free.
func (r *Registry) all() []command {
	all := slices.Clone(r.builtIn)
	for i, c := range all {
		if c.alias() != "" {
			all[i].description += " (also /" + c.alias() + ")"
		}
	}
	for _, slash := range r.readSlashCommands() {
		if yields(slash.Name) {
			all = slices.DeleteFunc(all, named(slash.Name))
		}
		if !slices.ContainsFunc(r.builtIn, named(slash.Name)) || yields(slash.Name) {
			all = append(all, command{slash.Name, cmp.Or(slash.Hint, "[TEXT]"), cmp.Or(slash.Description, "send this prompt file"), func(arguments string) error {
				return r.say(strings.TrimSpace("/" + slash.Name + " " + arguments))
			}})
		}
	}
	return all
}

func (r *Registry) say(text string) error {
	err := r.do(session.Say{Text: text, Steers: true})
	if err == nil {
		r.Transcript.ToEnd()
	}
	return err
}

// readSlashCommands reads the files anew, and warns of each problem that it did not find the time before.
func (r *Registry) readSlashCommands() []session.SlashCommand {
	found, err := call(r.Env, session.ReadSlashCommands{})
	r.Notices.Report(err)
	var problems []string
	for _, problem := range found.Problems {
		problems = append(problems, problem.Error())
		if !slices.Contains(r.Reported.promptProblems, problem.Error()) {
			r.Notices.Warn(problem.Error())
		}
	}
	r.Reported.promptProblems = problems
	return found.List
}

// Menu returns an item for each command.
func (r *Registry) Menu() (items []list.Item) {
	for _, c := range r.all() {
		item := option(c.name, c.description, "")
		item.Alias = c.alias()
		items = append(items, item)
	}
	return items
}

// Parse returns a function that runs the command in text. It returns nil if text
// is a message, which includes one that starts with a path such as /etc/hosts.
func (r *Registry) Parse(text string) (run func() error, err error) {
	name, isCommand := strings.CutPrefix(text, "/")
	var arguments string
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	if !isCommand || strings.Contains(name, "/") {
		return nil, nil
	}
	if r.isServerPrompt(name) {
		return func() error { return r.sayServerPrompt(text) }, nil
	}
	commands := r.builtIn
	if yields(name) || !slices.ContainsFunc(commands, named(name)) {
		commands = r.all()
	}
	at := slices.IndexFunc(commands, named(name))
	if at < 0 && name != "" {
		at = slices.IndexFunc(commands, func(c command) bool { return c.alias() == name })
	}
	switch {
	case at < 0 && slices.ContainsFunc(commands, func(c command) bool { return len(session.MatchSlash([]string{c.name}, name)) > 0 }):
		return func() error { return r.say(text) }, nil // The session completes the name.
	case at < 0 && regexp.MustCompile(`^[A-Za-z][\w-]*$`).MatchString(name):
		return nil, fmt.Errorf("/%.40s is not a command: see /help, or put a space first to send it", name)
	case at < 0:
		return nil, nil
	case commands[at].arguments == "" && arguments != "":
		return nil, fmt.Errorf("/%s takes nothing after it", name)
	default:
		return func() error { return commands[at].run(arguments) }, nil
	}
}

// Explain shows why Parse refused text. If the command is missing because its prompt file is faulty, it says that too.
func (r *Registry) Explain(text string, err error) {
	r.Notices.Report(err)
	file := strings.TrimPrefix(strings.Fields(text)[0], "/") + ".md"
	for _, problem := range r.Reported.promptProblems {
		if strings.Contains(problem, file) {
			r.Notices.Warn(problem)
		}
	}
}
