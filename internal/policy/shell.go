package policy

import (
	"slices"
	"strings"
)

// maxWork bounds the bytes that one rule is matched against. Nested commands
// and wrappers repeat their text, so it can be the square of a script's length.
const maxWork = 8 << 20

// budget is what is left of maxWork.
type budget int

// spend reports whether there was enough left to look at words.
func (b *budget) spend(words ...string) bool {
	for _, w := range words {
		*b -= budget(len(w) + 1)
	}
	return *b >= 0
}

// allowsScript reports whether a rule spells out the whole script, or every
// command in it is allowed and it does nothing else.
func (p *Policy) allowsScript(need Access) bool {
	source := need.Subject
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
		texts := c.spellings()
		allows := func(pattern wildcard) bool {
			return slices.ContainsFunc(texts, pattern.matchCommand) && pattern.covers(c, need.Workspace)
		}
		if !work.spend(texts...) || !slices.ContainsFunc(patterns, allows) || p.mayDeny(c) {
			return false
		}
	}
	return !s.opaque && len(s.commands) > 0
}

// spellings are the command as written, and without needless quotes. Its
// assignments count, since PATH or LD_PRELOAD can make it any other command.
// One whose name is not known until it runs has none.
func (c command) spellings() []string {
	if len(c.words) > 0 && c.words[0].dynamic {
		return nil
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
	return slices.Compact([]string{strings.Join(written, " "), strings.Join(tidied, " ")})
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

func values(words []word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.value
	}
	return out
}
