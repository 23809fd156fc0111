package policy

import (
	"slices"
	"strings"
)

// maxWork bounds the bytes that one rule is matched against. Nested commands and wrappers repeat their text, so the
// total can be the square of a script's length.
const maxWork = 8 << 20

// budget is the number of bytes that may still be examined.
type budget int

// spend takes the size of words from the budget, and reports whether there was enough.
func (b *budget) spend(words ...string) bool {
	for _, w := range words {
		*b -= budget(len(w) + 1)
	}
	return *b >= 0
}

// allowsScript reports whether a rule equals the whole script, or every command in the script is allowed and the script
// does nothing else.
func (p *Policy) allowsScript(need Access) bool {
	source := need.Subject
	var patterns []wildcard
	for _, r := range p.allow {
		if !r.appliesTo(shell) {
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
		texts := c.commandTexts()
		allows := func(pattern wildcard) bool {
			return slices.ContainsFunc(texts, pattern.matchCommand) && pattern.covers(c, need.Workspace)
		}
		if !work.spend(texts...) || !slices.ContainsFunc(patterns, allows) || p.mayDeny(c) {
			return false
		}
	}
	return !s.opaque && len(s.commands) > 0
}

// commandTexts returns the command as written, and again without needless quotes. Both include its assignments, since
// PATH or LD_PRELOAD can turn it into any other command. A command whose name is not known until it runs has no texts.
func (c command) commandTexts() []string {
	if len(c.words) > 0 && c.words[0].dynamic {
		return nil
	}
	written, unquoted := slices.Clone(c.assignments), slices.Clone(c.assignments)
	for _, w := range c.words {
		written = append(written, w.source)
		if w.dynamic || w.value == "" || strings.ContainsAny(w.value, blanks+"'\"\\`$*?[]{}()<>|&;#~=!") {
			unquoted = append(unquoted, w.source)
		} else {
			unquoted = append(unquoted, w.value)
		}
	}
	return slices.Compact([]string{strings.Join(written, " "), strings.Join(unquoted, " ")})
}

// mayDeny reports whether c could expand to a denied command, as "git $x" can to "git push".
func (p *Policy) mayDeny(c command) bool {
	known := slices.IndexFunc(c.words, func(w word) bool { return w.dynamic })
	if known < 1 {
		return false
	}
	start := strings.Join(values(c.words[:known]), " ") + " "
	return slices.ContainsFunc(p.deny, func(r rule) bool {
		return r.appliesTo(shell) && !r.bare && r.subject.couldMatch(start)
	})
}

func values(words []word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.value
	}
	return out
}
