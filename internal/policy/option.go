package policy

import (
	"path"
	"slices"
	"strings"
)

// covers reports whether an allow pattern that matches c really allows it. If the pattern names a well-known command,
// its stars do not match that command's risky arguments: "git log *" does not cover --output. To allow such an
// argument, the pattern has to include it.
func (w wildcard) covers(c command, at location) bool {
	if len(w) == 1 {
		return true
	}
	patternWords := patternFields(strings.Fields(strings.Join(w, star)))
	layers := 0
	for argv := range unwrap(values(c.words)) {
		layers++
		if layers > maxNesting {
			return false
		}
		name, args := commandName(c.words[len(c.words)-len(argv):])
		options, known := riskyOptionsOf(name)
		if known && patternWords.names(name) && options.anyIn(expandBraces(args), patternWords, at) {
			return false
		}
	}
	return true
}

// commandName returns the program with its subcommand, if it has those, and the arguments that follow.
func commandName(words []word) (name string, args []word) {
	name = path.Base(words[0].value)
	if _, known := riskyOptionsOf(name); known {
		return name, words[1:]
	}
	for i := 1; i < len(words); i++ {
		switch arg := words[i].value; {
		case slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--prefix"}, arg):
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return name + " " + arg, words[i+1:]
		}
	}
	return name, nil
}

// star stands for a wildcard in patternFields. No command can contain it.
const star = "\x00"

// patternFields is a pattern split into words.
type patternFields []string

// names reports whether the pattern names this exact command. "git *" does not name git log: that pattern allows git
// config too, so restricting git log's options would gain nothing.
func (s patternFields) names(command string) bool {
	last := command[strings.LastIndexByte(command, ' ')+1:]
	return slices.ContainsFunc(s, func(field string) bool { return path.Base(strings.Trim(field, star)) == last })
}

func (s patternFields) hasWord(w word) bool {
	text := " " + strings.Join(s, " ") + " "
	return strings.Contains(text, " "+w.source+" ") || !w.dynamic && slices.Contains(s, w.value)
}

// hasStartOf reports whether the pattern has the option or the folder that arg begins with, as in --output=* or /tmp/*.
func (s patternFields) hasStartOf(arg string) bool {
	return slices.ContainsFunc(s, func(field string) bool {
		start, _, starred := strings.Cut(field, star)
		rest, begins := strings.CutPrefix(arg, start)
		return starred && begins && strings.Trim(start, "-") != "" && !strings.Contains(rest, "..")
	})
}

// anyIn reports whether args have a risky argument that the pattern does not include.
func (o riskyOptions) anyIn(args []word, patternWords patternFields, at location) bool {
	afterOptions := false
	for i, arg := range args {
		switch {
		case patternWords.hasWord(arg):
		case arg.computed && !o.unknownWords:
			return true
		case arg.computed:
		case arg.splits && !o.unknownWords && !afterOptions && o.names != "" && mayExpandToOption(arg.value) && (!o.readsOnly || matchesOptionName(arg.value, at.dir)):
			return true
		case patternWords.hasStartOf(arg.value):
		case o.isRisky(arg.value):
			if !discardsOutput(args[i:]) && !o.isHarmlessUse(args[i:]) {
				return true
			}
		case o.paths && o.isRiskyPath(arg, at) && (i == 0 || !discardsOutput(args[i-1:])):
			return true
		}
		// After an option, -- may be that option's value.
		afterOptions = afterOptions || arg.value == "--" && (i == 0 || !strings.HasPrefix(args[i-1].value, "-"))
	}
	return false
}

func discardsOutput(args []word) bool {
	return len(args) > 1 && args[0].value == "-o" && args[1].value == "/dev/null"
}

// isHarmlessUse reports whether args start with harmlessUse, in one word or in two.
func (o riskyOptions) isHarmlessUse(args []word) bool {
	text := strings.Join(values(args[:min(len(args), 2)]), "")
	return o.harmlessUse != "" && strings.HasPrefix(text, o.harmlessUse) && len(args[0].value) > 1
}

const globCharacters = "*?["

// mayExpandToOption reports whether a glob could match a file that is named like any option.
func mayExpandToOption(glob string) bool {
	fixed := glob[:max(strings.IndexAny(glob, globCharacters), 0)]
	return fixed == "" || strings.HasPrefix(fixed, "-") && !strings.Contains(fixed, "=")
}

func (o riskyOptions) isRisky(arg string) bool {
	if o.argumentFiles && strings.HasPrefix(arg, "@") {
		return true
	}
	if !strings.HasPrefix(arg, "-") && (o.style != looseStyle || !strings.HasPrefix(arg, "/")) {
		return false
	}
	names, harmless := strings.Fields(o.names), strings.Fields(o.harmless)
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-/"), "=")
	switch {
	case o.style == wordStyle:
		return slices.Contains(names, strings.TrimPrefix(name, "test.")) // go test takes -test.NAME too
	case o.style == looseStyle:
		name, _, _ = strings.Cut(strings.ToLower(name), ":")
		name, _, _ = strings.Cut(name, ".")
		undashed := strings.NewReplacer("-", "", "_", "").Replace
		name, names, harmless = undashed(name), strings.Fields(undashed(o.names)), strings.Fields(undashed(o.harmless))
	case o.style == gnuStyle && !strings.HasPrefix(arg, "--"):
		if end := strings.IndexAny(name, o.takesValue); end >= 0 {
			name = name[:end]
		}
		return slices.ContainsFunc(names, func(risky string) bool { return len(risky) == 1 && strings.Contains(name, risky) })
	}
	return name != "" && !slices.Contains(harmless, name) &&
		slices.ContainsFunc(names, func(risky string) bool { return strings.HasPrefix(risky, name) })
}
