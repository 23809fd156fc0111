package policy

import (
	"path"
	"slices"
	"strings"
)

// These bound how far deny rules follow scripts nested in sh -c, eval and the like: the number of levels, and the total
// bytes of the nested scripts.
const (
	maxNesting     = 16
	maxNestedBytes = 512 << 10
)

// expansion holds the text of everything that a script would run, nested scripts included, for deny rules to match.
type expansion struct {
	source               string
	commands, statements []string
	// calls are the commands as lists of words, and redirected the files that redirections open.
	calls      [][]string
	redirected []operand
	// tooComplex is set if the script is too large or too deeply nested to expand in full.
	tooComplex bool

	work, parsing budget
}

func expandScript(source string) *expansion {
	e := &expansion{source: source, work: maxWork, parsing: maxNestedBytes}
	e.tooComplex = !e.addScript(source, maxNesting)
	return e
}

// deniedBy reports whether pattern matches anything that the script would run, or equals the whole script. Every
// pattern denies a script that is too complex to check.
func (e *expansion) deniedBy(pattern wildcard) bool {
	if e.tooComplex || pattern.is(strings.Trim(e.source, blanks)) || slices.ContainsFunc(e.commands, pattern.matchCommand) {
		return true
	}
	// A pattern such as "curl * | sh" spans several commands, so it is matched against statements. The text of a list
	// repeats that of its shorter lists, so statements get a larger budget.
	work := budget(16 * maxWork)
	return strings.ContainsAny(strings.Join(pattern, ""), "|&;<>\n") &&
		slices.ContainsFunc(e.statements, func(text string) bool { return !work.spend(text) || pattern.matchCommand(text) })
}

// addScript adds a script's commands. Like addCommand and add, it returns false once a limit is exceeded.
func (e *expansion) addScript(source string, depth int) bool {
	s := parseScript(source)
	e.statements, e.redirected = append(e.statements, s.statements...), append(e.redirected, s.redirected...)
	return !s.tooDeep && !slices.ContainsFunc(s.commands, func(c command) bool { return !e.addCommand(c, depth) })
}

func (e *expansion) addCommand(c command, depth int) bool {
	if !e.add(c.commandTexts()...) {
		return false
	}
	if essence := c.essence(); len(essence.words) < len(c.words) && !e.add(strings.Join(values(essence.words), " ")) {
		return false
	}
	follow := func(source string) bool { return depth > 0 && e.parsing.spend(source) && e.addScript(source, depth-1) }
	for _, w := range c.words {
		// A builtin that evaluates a word runs the substitutions in it, though they are quoted.
		if c.evaluating && !w.computed && strings.ContainsAny(w.value, "(`") && !follow(": "+w.value) {
			return false
		}
	}
	for argv := range unwrap(values(c.words)) {
		text := strings.Join(argv, " ")
		e.calls = append(e.calls, argv)
		if !e.add(slices.Compact([]string{text, path.Base(argv[0]) + text[len(argv[0]):]})...) {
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

func (e *expansion) add(texts ...string) bool {
	e.commands = append(e.commands, texts...)
	return e.work.spend(texts...)
}
