package policy

import (
	"iter"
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
	source := strings.Trim(need.Subject, blanks)
	if slices.ContainsFunc(p.allow, func(r rule) bool { return r.appliesTo(shell) && (r.bare || r.subject.is(source)) }) {
		return true
	}
	patterns := p.shellPatterns()
	if len(patterns) == 0 {
		return false
	}
	s, work := parseScript(need.Subject), budget(maxWork)
	for c, dirs := range p.commandsNeedingRules(s, need.Workspace) {
		if !work.spend(c.commandTexts()...) || !p.allowsCommand(patterns, c, dirs) {
			return false
		}
	}
	// A script of nothing but the commands that were left out still needs a rule for one of them.
	matchesRule := func(c command) bool { return matchesAny(patterns, c) }
	return !s.opaque && slices.ContainsFunc(s.commands, matchesRule)
}

func (p *Policy) shellPatterns() (patterns []wildcard) {
	for _, r := range p.allow {
		if r.appliesTo(shell) {
			patterns = append(patterns, r.subject)
		}
	}
	return patterns
}

// commandsNeedingRules yields a script's commands, each with the directories that it may run in. It leaves out
// the filters, the inert commands, and each cd that stays in the workspace.
func (p *Policy) commandsNeedingRules(s *script, workspace string) iter.Seq2[command, directories] {
	return func(yield func(command, directories) bool) {
		dirs := p.startingDirectories(workspace)
		for _, c := range s.commands {
			after, isCd := dirs.afterCd(c, s)
			if !isCd && !c.isFilter() && !c.isInert() && !yield(c, dirs) {
				return
			}
			dirs = after
		}
	}
}

// allowsCommand reports whether one of the patterns allows c in all of dirs.
func (p *Policy) allowsCommand(patterns []wildcard, c command, dirs directories) bool {
	texts := c.textsToAllow()
	return !p.mayDeny(c) && !p.mayDeny(c.essence()) && slices.ContainsFunc(patterns, func(pattern wildcard) bool {
		return slices.ContainsFunc(texts, pattern.allowsCommand) && !slices.ContainsFunc(dirs, func(at location) bool { return !pattern.covers(c, at) })
	})
}

func matchesAny(patterns []wildcard, c command) bool {
	texts := c.textsToAllow()
	return slices.ContainsFunc(patterns, func(pattern wildcard) bool { return slices.ContainsFunc(texts, pattern.allowsCommand) })
}

// textsToAllow returns the commandTexts of c and of its essence. An allow rule may match any of them.
func (c command) textsToAllow() []string {
	return slices.Concat(c.commandTexts(), c.withoutHarmlessVariables().commandTexts(), c.essence().commandTexts())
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
	return slices.ContainsFunc(slices.Concat(p.deny, p.ask), func(r rule) bool {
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
