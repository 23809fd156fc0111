package policy

import (
	"runtime"
	"slices"
	"strings"
)

// filterSyntax lists the arguments with which a program reads only its input, and writes only its output.
type filterSyntax struct {
	// flags and valued are the one-letter options without and with a value.
	flags, valued string
	// long are the long options, without their dashes. A value must be joined to one with "=".
	long string
	// operands is the number of other arguments that are not files, such as grep's pattern.
	operands int
}

const digits = "0123456789"

var grepFilter = filterSyntax{
	flags: "EFGPHIabchilnoqsvwx" + digits, valued: "ABCem", operands: 1,
	long: "after-context before-context color colour context count extended-regexp fixed-strings ignore-case invert-match " +
		"line-buffered line-number max-count only-matching quiet word-regexp",
}

var filters = map[string]filterSyntax{
	"awk":    {valued: "F", operands: 1},
	"cat":    {flags: "AETbenstv"},
	"column": {flags: "t", valued: "s"},
	"cut":    {flags: "s", valued: "bcdf", long: "characters complement delimiter fields"},
	"egrep":  grepFilter,
	"grep":   grepFilter,
	"head":   {flags: "q" + digits, valued: "cn", long: "bytes lines"},
	"jq":     {flags: "CMSRcejrs", long: "compact-output raw-output slurp sort-keys", operands: 1},
	"nl":     {valued: "bw"},
	"rev":    {},
	"rg":     {flags: "FNSPacinoqsvwx", valued: "ABCem", long: grepFilter.long, operands: 1},
	"sed":    {flags: "Enr", operands: 1},
	"sort":   {flags: "MVbdfghnrsu", valued: "kt", long: "key numeric-sort reverse unique"},
	"tac":    {},
	"tail":   {flags: "q" + digits, valued: "cn", long: "bytes lines"},
	"tr":     {flags: "cds", operands: 2},
	"uniq":   {flags: "cdiu", long: "count"},
	"wc":     {flags: "Lclmw", long: "bytes chars lines words"},
}

// sedSelection matches a command of sed that prints, deletes or quits at a line or a range of lines.
const sedSelection = `(\d+|\$|/[^/\\\[\n]*/)(,(\+?\d+|\$|/[^/\\\[\n]*/))?[dpq]`

var (
	// isPlainSedScript matches a script that only prints, deletes or substitutes. Others can read, write and run.
	isPlainSedScript = lazyPattern(`^(` + sedSelection + `(; ?` + sedSelection + `)*|s/([^/\\\[\n]|\\[^\n])*/([^/\\\n]|\\[^\n])*/[gip]*)$`)
	// isPlainAwkProgram matches a program that only picks lines by their numbers, or prints fields.
	isPlainAwkProgram = lazyPattern(`^(NR ?[<>=]=? ?\d+( ?(&&|,) ?NR ?[<>=]=? ?\d+)?)? ?(\{ ?print(,? (\$\d+|\$NF|NR))* ?\})?$`)
	// jqLooksElsewhere matches a program that may read a module or the environment.
	jqLooksElsewhere = lazyPattern(`(?i)env|import|include|modulemeta`)
)

// isFilter reports whether c does nothing but turn a pipe or a here-document into output. Such a command needs no rule.
func (c command) isFilter() bool {
	if len(c.assignments) > 0 || len(c.words) == 0 || slices.ContainsFunc(c.words, func(w word) bool { return w.dynamic }) {
		return false
	}
	name := c.words[0].value
	// The bash of macOS may end a $(...) at a parenthesis inside a here-document, and run the rest.
	misread := runtime.GOOS == "darwin" && strings.Contains(strings.Join(c.input, ""), ")")
	if fedText := name == "cat" && len(c.input) > 0 && !misread; !c.piped && !fedText {
		return false
	}
	syntax, known := filters[name]
	operands, ok := syntax.operandsOf(values(c.words[1:]))
	switch {
	case !known || !ok:
		return false
	case name == "sed":
		return len(operands) == 1 && isPlainSedScript(operands[0])
	case name == "awk":
		return len(operands) == 1 && isPlainAwkProgram(operands[0])
	case name == "jq":
		return !slices.ContainsFunc(operands, jqLooksElsewhere)
	}
	return true
}

// setsErrorHandling matches the arguments with which set only makes a script stop at a failure.
var setsErrorHandling = lazyPattern(`^(-[eu]+|-[eu]*o pipefail)$`)

// isInert reports whether c only prints fixed text or an exit code, or decides how the script treats a failure. Such a
// command needs no rule.
func (c command) isInert() bool {
	if len(c.assignments) > 0 || len(c.words) == 0 {
		return false
	}
	switch args := c.words[1:]; c.words[0].value {
	case "true", "echo":
		return !slices.ContainsFunc(args, func(w word) bool { return w.computed || w.splits || strings.HasPrefix(w.source, "~") })
	case "set":
		return setsErrorHandling(strings.Join(values(args), " "))
	}
	return false
}

// operandsOf returns the arguments that are not options. It reports false for an unknown option, or an operand too many.
func (f filterSyntax) operandsOf(args []string) (operands []string, ok bool) {
	most := f.operands
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if long, isLong := strings.CutPrefix(arg, "--"); isLong {
			if name, _, _ := strings.Cut(long, "="); !slices.Contains(strings.Fields(f.long), name) {
				return nil, false
			}
			continue
		}
		if len(arg) < 2 || arg[0] != '-' {
			operands = append(operands, arg)
			continue
		}
		rest := strings.TrimLeft(arg[1:], f.flags)
		if rest == "" {
			continue
		}
		if !strings.Contains(f.valued, rest[:1]) {
			return nil, false
		}
		if rest[0] == 'e' { // -e gives the pattern, so that any operand is a file.
			most = 0
		}
		if len(rest) == 1 {
			i++
		}
	}
	return operands, len(operands) <= most
}
