package policy

import (
	"slices"
	"strings"
)

var (
	// isSearchFlag matches the options of grep and rg that take no value.
	isSearchFlag = lazyPattern(`^-[EFHIPRSchilnoqsvwxr]+$`)
	// mayReplacePattern matches the options after which the first operand of grep or rg is a file.
	mayReplacePattern = lazyPattern(`^(-\w*[ef]|--reg|--fil)`)
)

// readerOf returns the name under which readers would list a command, and its arguments without a pattern or a script.
// A command that only prints files, in the form given, goes by the name "cat".
func readerOf(words []word) (name string, args []word) {
	name, args = words[0].value, words[1:]
	printsWith := func(isPlain func(string) bool, rest []word) bool {
		return len(rest) > 0 && !rest[0].dynamic && isPlain(rest[0].value) && !slices.ContainsFunc(rest[1:], isOption)
	}
	switch {
	case len(args) == 0:
	case name == "git", name == "go":
		return name + " " + args[0].value, args[1:]
	case name == "sed" && args[0].value == "-n" && printsWith(isPlainSedScript, args[1:]):
		return "cat", args[2:]
	case name == "awk" && printsWith(isPlainAwkProgram, args):
		return "cat", args[1:]
	case name == "gofmt":
		if files := withoutLeading(args, "-d", "-e", "-l", "-s"); !slices.ContainsFunc(files, isOption) {
			return "cat", files
		}
	case name == "grep", name == "rg":
		return name, withoutPattern(args)
	}
	return name, args
}

func isOption(w word) bool { return strings.HasPrefix(w.value, "-") }

func withoutLeading(args []word, options ...string) []word {
	for len(args) > 0 && slices.Contains(options, args[0].value) {
		args = args[1:]
	}
	return args
}

// withoutPattern drops the pattern from the arguments of grep or rg, so that one such as "https://" is not taken for a
// path. If it cannot tell which argument that is, it drops none.
func withoutPattern(args []word) []word {
	at := slices.IndexFunc(args, func(w word) bool { return !isSearchFlag(w.value) })
	if at < 0 || args[at].dynamic || isOption(args[at]) || slices.ContainsFunc(args, func(w word) bool { return mayReplacePattern(w.value) }) {
		return args
	}
	return slices.Concat(args[:at], args[at+1:])
}

// listsFiles reports whether a command prints nothing but the names of the files that it finds.
func listsFiles(words []word) bool {
	args := values(words)
	if len(args) > 0 && args[0] == "find" {
		return !slices.Contains(args, "-printf") && !slices.Contains(args, "-exec")
	}
	return len(args) > 1 && args[0] == "git" && args[1] == "ls-files" &&
		!slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--for") }) // --format
}

// cutExec splits a find command that ends with "-exec COMMAND {} ;" or "-exec COMMAND {} +" into the search and COMMAND.
func cutExec(words []word) (search, action []word, found bool) {
	args := values(words)
	start, end := slices.Index(args, "-exec"), slices.IndexFunc(args, func(arg string) bool { return arg == ";" || strings.Contains(arg, "{}") })
	if start < 0 || end < start || end != len(args)-2 || args[end] != "{}" || args[end+1] != ";" && args[end+1] != "+" {
		return nil, nil, false
	}
	return words[:start], words[start+1 : end], true
}
