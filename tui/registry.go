package tui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// command is a slash command.
type command struct {
	name string
	// takes names what may follow, such as "[NAME]". Without it, nothing may.
	takes string
	does  string
	// run's error is shown, and leaves the draft as it was.
	run func(arguments string) error
}

// simply is the run of a command that takes nothing and cannot fail.
func simply(do func()) func(string) error {
	return func(string) error {
		do()
		return nil
	}
}

// alias is the name under which other programs have taught a command, or "".
// A prompt file of that name comes first.
func (c command) alias() string {
	return map[string]string{"quit": "exit", "new": "clear", "sessions": "resume", "rewind": "undo"}[c.name]
}

// registry is the one list of commands, from which the menu and /help are made.
type registry struct {
	added []command
	// find returns the commands that come and go. It is called only when they are needed.
	find func() []command
}

func (r *registry) add(commands ...command) { r.added = append(r.added, commands...) }

// all has the added commands, and then those found now whose names are free.
func (r *registry) all() []command {
	all := slices.Clone(r.added)
	for i, c := range all {
		if c.alias() != "" {
			all[i].does += " (also /" + c.alias() + ")"
		}
	}
	for _, found := range r.find() {
		if !slices.ContainsFunc(r.added, named(found.name)) {
			all = append(all, found)
		}
	}
	return all
}

func named(name string) func(command) bool {
	return func(c command) bool { return c.name == name }
}

// parse returns the call that text makes, or nil if it is a message, as one
// that starts with a path such as /etc/hosts is.
func (r *registry) parse(text string) (call func() error, err error) {
	name, isCall := strings.CutPrefix(text, "/")
	var arguments string
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	if !isCall || strings.Contains(name, "/") {
		return nil, nil
	}
	commands := r.added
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
	case commands[at].takes == "" && arguments != "":
		return nil, fmt.Errorf("/%s takes nothing after it", name)
	default:
		return func() error { return commands[at].run(arguments) }, nil
	}
}
