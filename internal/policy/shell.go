package policy

import (
	"path"
	"slices"
	"strings"
)

// maxNesting bounds how many layers of sh -c and eval a deny rule looks through.
const maxNesting = 16

// maxWork bounds the bytes that one rule is matched against. Nested commands
// and wrappers repeat their text, so it can be the square of a script's length.
const maxWork = 8 << 20

// budget is what is left of maxWork.
type budget int

// spend reports whether there was enough left to look at words.
func (b *budget) spend(words []string) bool {
	for _, w := range words {
		*b -= budget(len(w) + 1)
	}
	return *b >= 0
}

// allowsScript reports whether a rule spells out the whole script, or every
// command in it is allowed and it does nothing else.
func (p *Policy) allowsScript(source string) bool {
	var patterns []wildcard
	for _, r := range p.allow {
		if !r.binds(shell) {
			continue
		}
		if r.bare || r.subject.is(strings.Trim(source, blanks)) {
			return true
		}
		patterns = append(patterns, r.subject)
	}
	if len(patterns) == 0 {
		return false
	}
	s, work := parseScript(source), budget(maxWork)
	for _, c := range s.commands {
		if !work.spend(values(c.words)) || !work.spend(c.assignments) || !slices.ContainsFunc(patterns, c.allowedBy) || p.mayDeny(c) {
			return false
		}
	}
	return !s.opaque && len(s.commands) > 0
}

// allowedBy matches the command as written, and without needless quotes. Its
// assignments count, since PATH or LD_PRELOAD can make it any other command.
func (c command) allowedBy(pattern wildcard) bool {
	if len(c.words) > 0 && c.words[0].dynamic {
		return false
	}
	written, tidied := slices.Clone(c.assignments), slices.Clone(c.assignments)
	for _, w := range c.words {
		written = append(written, w.source)
		if w.dynamic || w.value == "" || strings.ContainsAny(w.value, blanks+"'\"\\`$*?[]{}()<>|&;#~=!") {
			tidied = append(tidied, w.source)
		} else {
			tidied = append(tidied, w.value)
		}
	}
	return pattern.matchCommand(strings.Join(written, " ")) || pattern.matchCommand(strings.Join(tidied, " "))
}

// mayDeny reports whether c could expand to a denied command, as "git $x" can
// to "git push".
func (p *Policy) mayDeny(c command) bool {
	known := slices.IndexFunc(c.words, func(w word) bool { return w.dynamic })
	if known < 1 {
		return false
	}
	start := strings.Join(values(c.words[:known]), " ") + " "
	return slices.ContainsFunc(p.deny, func(r rule) bool {
		return r.binds(shell) && !r.bare && r.subject.couldMatch(start)
	})
}

// deniedBy reports whether pattern matches anything that the script would run,
// or spells all of it out, as a rule that allowed it could. A script that is too
// intricate to look through is denied.
func (s *script) deniedBy(pattern wildcard) bool {
	return pattern.is(strings.Trim(s.source, blanks)) || s.runs(pattern, maxNesting, new(budget(maxWork)))
}

func (s *script) runs(pattern wildcard, depth int, work *budget) bool {
	// A pattern such as "curl * | sh" is about more than one command.
	if strings.ContainsAny(strings.Join(pattern, ""), "|&;<>\n") && slices.ContainsFunc(s.statements, pattern.matchCommand) {
		return true
	}
	return slices.ContainsFunc(s.commands, func(c command) bool { return c.runs(pattern, depth, work) })
}

func (c command) runs(pattern wildcard, depth int, work *budget) bool {
	if !work.spend(c.assignments) || c.allowedBy(pattern) {
		return true
	}
	for _, argv := range unwrap(values(c.words)) {
		if !work.spend(argv) {
			return true
		}
		arguments := strings.Join(append([]string{""}, argv[1:]...), " ")
		if pattern.matchCommand(argv[0]+arguments) || pattern.matchCommand(path.Base(argv[0])+arguments) {
			return true
		}
		for _, source := range scriptsIn(argv, c.input) {
			if depth == 0 || !work.spend([]string{source}) || parseScript(source).runs(pattern, depth-1, work) {
				return true
			}
		}
	}
	return false
}

func values(words []word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.value
	}
	return out
}
