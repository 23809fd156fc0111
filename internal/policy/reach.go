package policy

import (
	"path"
	"slices"
	"strings"
)

// These bound how far a deny rule looks through sh -c, eval and their kin: the
// layers, and the bytes of all the scripts in them.
const (
	maxNesting     = 16
	maxNestedBytes = 512 << 10
)

// reach is all that a script would run, as the texts that a deny rule is matched against.
type reach struct {
	source               string
	commands, statements []string
	// intricate is set when the script is too much to look through.
	intricate bool

	work, parsing budget
}

func reachOf(source string) *reach {
	r := &reach{source: source, work: maxWork, parsing: maxNestedBytes}
	r.intricate = !r.addScript(source, maxNesting)
	return r
}

// deniedBy reports whether pattern matches anything that the script would run,
// or spells all of it out, as a rule that allowed it could. Any pattern denies
// an intricate script.
func (r *reach) deniedBy(pattern wildcard) bool {
	if r.intricate || pattern.is(strings.Trim(r.source, blanks)) || slices.ContainsFunc(r.commands, pattern.matchCommand) {
		return true
	}
	// A pattern such as "curl * | sh" is about more than one command. Each
	// statement of a list repeats those before it, so they have more room.
	work := budget(16 * maxWork)
	return strings.ContainsAny(strings.Join(pattern, ""), "|&;<>\n") &&
		slices.ContainsFunc(r.statements, func(text string) bool { return !work.spend(text) || pattern.matchCommand(text) })
}

// addScript, like addCommand and add, reports whether all of it was within the bounds.
func (r *reach) addScript(source string, depth int) bool {
	s := parseScript(source)
	r.statements = append(r.statements, s.statements...)
	return !s.tooDeep && !slices.ContainsFunc(s.commands, func(c command) bool { return !r.addCommand(c, depth) })
}

func (r *reach) addCommand(c command, depth int) bool {
	if !r.add(c.spellings()...) {
		return false
	}
	follow := func(source string) bool { return depth > 0 && r.parsing.spend(source) && r.addScript(source, depth-1) }
	for _, w := range c.words {
		// A builtin that evaluates a word runs the substitutions in it, though they are quoted.
		if c.evaluating && !w.computed && strings.ContainsAny(w.value, "(`") && !follow(": "+w.value) {
			return false
		}
	}
	for argv := range unwrap(values(c.words)) {
		text := strings.Join(argv, " ")
		if !r.add(slices.Compact([]string{text, path.Base(argv[0]) + text[len(argv[0]):]})...) {
			return false
		}
		for _, source := range scriptsIn(argv, c.input) {
			if !follow(source) {
				return false
			}
		}
	}
	return true
}

func (r *reach) add(texts ...string) bool {
	r.commands = append(r.commands, texts...)
	return r.work.spend(texts...)
}
