package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agent/internal/session"
	"agent/tui/list"
)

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
	env     *Env
	builtIn []command
}

// all returns the built-in commands, and then the prompt files whose names are free.
func (r *Registry) all() []command {
	all := slices.Clone(r.builtIn)
	for i, c := range all {
		if c.alias() != "" {
			all[i].description += " (also /" + c.alias() + ")"
		}
	}
	for _, file := range r.readPromptFiles() {
		if !slices.ContainsFunc(r.builtIn, named(file.Name)) {
			all = append(all, command{file.Name, "[TEXT]", cmp.Or(file.Description, "send this prompt file"), func(arguments string) error {
				return r.say(file.Expand(arguments))
			}})
		}
	}
	return all
}

func (r *Registry) say(text string) error {
	err := r.env.do(session.Say{Text: text, Steers: true})
	if err == nil {
		r.env.Transcript.ToEnd()
	}
	return err
}

// readPromptFiles reads the files anew, and warns of each problem that it did not find the time before.
func (r *Registry) readPromptFiles() []session.PromptFile {
	found, err := call(r.env, session.ReadPromptFiles{})
	r.env.Notices.Report(err)
	var problems []string
	for _, problem := range found.Problems {
		problems = append(problems, problem.Error())
		if !slices.Contains(r.env.Reported.promptProblems, problem.Error()) {
			r.env.Notices.Warn(problem.Error())
		}
	}
	r.env.Reported.promptProblems = problems
	return found.Files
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
	commands := r.builtIn
	if !slices.ContainsFunc(commands, named(name)) {
		commands = r.all()
	}
	at := slices.IndexFunc(commands, named(name))
	if at < 0 && name != "" {
		at = slices.IndexFunc(commands, func(c command) bool { return c.alias() == name })
	}
	switch {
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
	r.env.Notices.Report(err)
	file := strings.TrimPrefix(strings.Fields(text)[0], "/") + ".md"
	for _, problem := range r.env.Reported.promptProblems {
		if strings.Contains(problem, file) {
			r.env.Notices.Warn(problem)
		}
	}
}
