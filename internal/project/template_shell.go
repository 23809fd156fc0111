package project

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommands limits the commands of one file, each of which may ask for an approval.
const maxCommands = 50

// maxCommandBytes limits one of them, before the arguments are put in.
const maxCommandBytes = 16 << 10

// commandPattern matches a fenced block that is marked with a "!", and a !`command` that does not end a word.
var commandPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^[ \\t]*(```![ \\t]*\\n((?s).*?)\\n[ \\t]*```)|(?:^|[\\s\\pZ(\\[*\":=>：])(!`([^`\\n]+)`)")
})

// embeddedCommand has the offsets of a command in a template, with and without the marks around it.
type embeddedCommand struct{ outerStart, outerEnd, start, end int }

func (f *filling) findCommands() (commands []embeddedCommand) {
	for _, match := range commandPattern().FindAllStringSubmatchIndex(f.text, -1) {
		groups := match[2:6]
		if groups[0] < 0 {
			groups = match[6:]
		}
		c := embeddedCommand{groups[0], groups[1], groups[2], groups[3]}
		if !f.inline.contain(c.outerStart) && strings.TrimSpace(f.text[c.start:c.end]) != "" {
			commands = append(commands, c)
		}
	}
	return commands
}

// fillCommand puts the arguments into a command, quoted so that the shell takes them as plain words.
// The rules and the user then judge the command as it will run.
func (f *filling) fillCommand(command string) string {
	inDouble, inSingle := findQuotes(command)
	return strings.TrimSpace(f.fill(command, func(mark string, offset int) string {
		quoted, isSingle := inSingle(offset)
		if _, isDigit := digitOf(mark); isDigit && strings.Contains(quoted, "{") { // It is the $1 of an awk program.
			return mark
		}
		value, isPlaceholder := f.valueOf(mark)
		switch {
		case !isPlaceholder:
			return mark
		case isSingle:
			return strings.ReplaceAll(value, `'`, `'\''`)
		case inDouble[offset]:
			return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(value)
		case strings.Trim(mark, "${}") == "ARGUMENTS" && len(f.words) < maxArguments:
			return quoteWords(f.words...)
		case value == "":
			return ""
		}
		return quoteWords(value)
	}))
}

// findQuotes returns the offsets of the variables that are between double quotes, and
// a function that returns the single-quoted text around an offset, if there is one.
func findQuotes(command string) (inDouble map[int]bool, inSingle func(offset int) (string, bool)) {
	inDouble = map[int]bool{}
	var singles []*syntax.SglQuoted
	if script, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err == nil {
		syntax.Walk(script, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.SglQuoted:
				singles = append(singles, node)
			case *syntax.DblQuoted:
				for _, part := range node.Parts {
					inDouble[int(part.Pos().Offset())] = true
				}
			}
			return true
		})
	}
	return inDouble, func(offset int) (string, bool) {
		for _, single := range singles {
			if int(single.Pos().Offset()) < offset && offset < int(single.End().Offset()) {
				return single.Value, true
			}
		}
		return "", false
	}
}

// quoteWords leaves a plain word bare, so that a rule such as shell(git log *) is easy to match it with.
func quoteWords(words ...string) string {
	plain := regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./^~-]*$`)
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plain.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, `'`, `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
