package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lazyPattern compiles a regular expression at its first use, and returns its MatchString.
func lazyPattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

var (
	isIdentifier = lazyPattern(`^[A-Za-z_]\w*$`)
	// isLocalVariable matches a name in lower case. Other variables, such as PATH, can change what runs.
	isLocalVariable = lazyPattern(`^[a-z_][a-z0-9_]*$`)
	// isOptionOrNumber does not match capitals, which rules out mapfile's -C callback and read's -aPATH.
	isOptionOrNumber = lazyPattern(`^(-[a-z0-9]+|--|%?[0-9.]*|\$[!?#$])$`)
	// hasCountDirective finds printf's %n, which assigns to the variable that an argument names.
	hasCountDirective = lazyPattern(`%[^A-Za-z%]*[hjlLtz]*n`)
)

// evaluatedVariables are those whose value bash evaluates, as arithmetic or as a prompt.
var evaluatedVariables = []string{"BASHPID", "HISTCMD", "MAILCHECK", "OPTIND", "PS4", "RANDOM", "SECONDS", "SRANDOM"}

// evaluates reports whether the command is a builtin that may run code from its
// arguments, or set a variable that changes what later commands mean. Wherever bash
// takes a variable's name it also takes a[SUBSCRIPT], and runs any $(...) in the
// subscript, however that was quoted.
func (c command) evaluates() bool {
	// Only "command" and "builtin", with their options, can stand before a builtin.
	at := slices.IndexFunc(c.words, func(w word) bool {
		return w.value != "command" && w.value != "builtin" && !strings.HasPrefix(w.value, "-")
	})
	return at >= 0 && builtinEvaluates(c.words[at].value, c.words[at+1:])
}

func builtinEvaluates(name string, args []word) bool {
	anyOf := func(test func(word) bool) bool { return slices.ContainsFunc(args, test) }
	hasOption := func(letters string) bool {
		return anyOf(func(w word) bool {
			return w.dynamic || strings.HasPrefix(w.value, "-") && strings.ContainsAny(w.value, letters)
		})
	}
	switch name {
	case "let":
		return true
	case "test", "[":
		return testEvaluates(args)
	case "printf":
		return printfEvaluates(args)
	case "read", "mapfile", "readarray", "wait":
		return anyOf(func(w word) bool { return !isLocalVariable(w.value) && !isOptionOrNumber(w.value) })
	case "getopts":
		return anyOf(func(w word) bool { return w.dynamic }) || len(args) > 1 && !isLocalVariable(args[1].value)
	case "unset":
		return anyOf(func(w word) bool { return !isIdentifier(w.value) && !isOptionOrNumber(w.value) })
	case "declare", "typeset", "local", "readonly", "export":
		return anyOf(func(w word) bool { return declarationEvaluates(name, w) })
	case "compgen":
		return hasOption("CFVW")
	case "jobs":
		return hasOption("x")
	case "hash":
		return hasOption("p")
	}
	return false
}

// testEvaluates reports whether test could get -v followed by a name with a subscript, which bash would evaluate.
func testEvaluates(args []word) bool {
	for i, w := range args {
		if w.splits {
			return true
		}
		if i > 0 && (args[i-1].computed || args[i-1].value == "-v") && (w.computed || strings.Contains(w.value, "[")) {
			return true
		}
	}
	return false
}

func printfEvaluates(args []word) bool {
	if len(args) > 1 && args[0].value == "-v" && isLocalVariable(args[1].value) {
		args = args[2:]
	}
	if len(args) == 0 {
		return false
	}
	format := args[0]
	if format.value == "--" && len(args) > 1 {
		format = args[1]
	} else if strings.HasPrefix(format.value, "-v") {
		return true
	}
	return format.dynamic || hasCountDirective(strings.ReplaceAll(format.value, "%%", ""))
}

// declarationEvaluates is evaluates for one argument of declare, typeset, local, readonly or export.
func declarationEvaluates(builtin string, arg word) bool {
	if letters, isOption := strings.CutPrefix(arg.value, "-"); isOption {
		return strings.Trim(letters, "-fFgprx") != "" // -i, -n, -a and -A make bash evaluate values
	}
	name, value, _ := strings.Cut(arg.value, "=")
	name = strings.TrimSuffix(name, "+")
	// Given to an array, a value in parentheses is expanded a second time. Only export never does that.
	mayBeList := strings.HasPrefix(value, "(") || arg.dynamic && builtin != "export"
	return !isIdentifier(name) || slices.Contains(evaluatedVariables, name) || mayBeList || arg.splits
}
