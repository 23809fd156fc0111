package project

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxArguments bounds the words that placeholders can name one by one.
	maxArguments = 100
	// maxExpandedBytes stops a file that repeats $ARGUMENTS thousands of times. It is more than a message may have.
	maxExpandedBytes = 8 << 20
)

// template is the text of a prompt file or a skill, with placeholders for the arguments.
type template struct {
	text string
	// names are other names for the first arguments, from the front matter.
	names []string
	// skillDir is the skill's folder, or "".
	skillDir string
	// mayCountFromZero makes $0 the first argument, as in Claude Code, if it comes before any other number.
	mayCountFromZero bool
	// forCodex makes $KEY stand for the value of an argument KEY=VALUE, and $$ for $.
	forCodex bool
}

// placeholderPattern follows the $ of a mark. It also matches a price such as $15 or $1.50 whole, so that it can be left unchanged.
const placeholderPattern = `ARGUMENTS\[\d\d?\]|\{(?:ARGUMENTS|CLAUDE_SKILL_DIR)\}|\d(?:\d+|[.,]\d)?|[A-Za-z_]\w*`

// filling is one use of a template.
type filling struct {
	template
	arguments string
	// marks matches whatever may be a placeholder.
	marks *regexp.Regexp
	// words are the arguments without their quotes, and ends their ends in arguments.
	words []string
	ends  []int
	// used is the number of bytes of arguments that the text has referred to.
	used int
	// first is the digit of the first argument. The text has each digit from there up to, and not including, gap.
	first, gap     int
	inline, blocks ranges
}

// expand returns the message to send. Arguments after the last one that the text refers to are appended to it.
// Commands are looked for before the arguments are put in, so an argument never becomes one.
func (t template) expand(arguments string) (Message, error) {
	f := t.newFilling(strings.TrimSpace(arguments))
	if len(f.arguments)*strings.Count(t.text, "ARGUMENTS") > maxExpandedBytes {
		return Message{}, errTooLong
	}
	commands := f.findCommands()
	if len(commands) > maxCommands {
		return Message{}, fmt.Errorf("its file has %d commands to run, and may have %d", len(commands), maxCommands)
	}
	var message Message
	var text strings.Builder
	at := 0
	for _, c := range commands {
		if c.end-c.start > maxCommandBytes {
			return Message{}, errors.New("its file has a command of over 16 KiB: put that in a script")
		}
		command := f.fillCommand(t.text[c.start:c.end])
		text.WriteString(f.fillProse(at, c.outerStart) + "`" + command + "`")
		at = c.outerEnd
		if !slices.Contains(message.Shell, command) {
			message.Shell = append(message.Shell, command)
		}
	}
	text.WriteString(f.fillProse(at, len(t.text)))
	message.Text = strings.TrimSpace(text.String() + "\n\n" + strings.TrimSpace(f.arguments[f.used:]))
	return message, nil
}

var errTooLong = errors.New("its text would be too long with these arguments")

func (t template) newFilling(arguments string) *filling {
	f := &filling{template: t, arguments: arguments, first: 1}
	pattern := placeholderPattern
	if t.forCodex {
		pattern += `|\$`
	}
	f.marks = regexp.MustCompile(`\$(?:` + pattern + `)`)
	for _, word := range regexp.MustCompile(`(?:\w+=)?(?:"[^"]*"|'[^']*')|\S+`).FindAllStringIndex(arguments, maxArguments) {
		f.words, f.ends = append(f.words, unquote(arguments[word[0]:word[1]])), append(f.ends, word[1])
	}
	f.inline, f.blocks = findCode(t.text)
	var digits []int
	for _, mark := range f.marks.FindAllStringIndex(t.text, -1) {
		digit, isDigit := digitOf(t.text[mark[0]:mark[1]])
		if isDigit && (digit > 0 || !f.blocks.contain(mark[0])) { // A script has a $0 of its own.
			digits = append(digits, digit)
		}
	}
	if t.mayCountFromZero && len(digits) > 0 && digits[0] == 0 {
		f.first = 0
	}
	f.gap = f.first
	for slices.Contains(digits, f.gap) {
		f.gap++
	}
	return f
}

func unquote(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
		return word[1:last]
	}
	return word
}

// digitOf returns the N of a placeholder $N.
func digitOf(mark string) (int, bool) {
	digit, err := strconv.Atoi(mark[1:])
	return digit, err == nil && len(mark) == len("$1")
}

// fill replaces each placeholder of text by what replace returns for it and its offset.
func (f *filling) fill(text string, replace func(mark string, offset int) string) string {
	var filled strings.Builder
	at := 0
	for _, mark := range f.marks.FindAllStringIndex(text, -1) {
		if filled.Len() > maxExpandedBytes {
			break
		}
		filled.WriteString(text[at:mark[0]] + replace(text[mark[0]:mark[1]], mark[0]))
		at = mark[1]
	}
	return filled.String() + text[at:]
}

// fillProse fills in the text between two offsets. A number with no argument stays in a block of
// code, where it is the script's own, and in a skill, which is seldom written for arguments.
func (f *filling) fillProse(start, end int) string {
	return f.fill(f.text[start:end], func(mark string, offset int) string {
		value, isPlaceholder := f.valueOf(mark)
		_, isDigit := digitOf(mark)
		if !isPlaceholder || isDigit && value == "" && (f.skillDir != "" || f.blocks.contain(start+offset)) {
			return mark
		}
		return value
	})
}

// valueOf returns what a mark stands for, and false if it is ordinary text.
func (f *filling) valueOf(mark string) (string, bool) {
	name := strings.Trim(mark, "${}")
	digit, isDigit := digitOf(mark)
	switch {
	case mark == "$$":
		return "$", true
	case name == "ARGUMENTS":
		f.used = len(f.arguments)
		return f.arguments, true
	case strings.HasPrefix(name, "ARGUMENTS["):
		index, _ := strconv.Atoi(strings.Trim(name[len("ARGUMENTS"):], "[]")) // The pattern has matched digits.
		return f.word(index), true
	case mark == skillDirVariable:
		return f.skillDir, f.skillDir != ""
	case isDigit:
		// A number far from those of the placeholders is a price, as in "Fix $1. It costs $5".
		index := digit - f.first
		if index < 0 || digit > f.gap+1 || digit > f.gap && index >= len(f.words) {
			return "", false
		}
		return f.word(index), true
	case slices.Contains(f.names, name):
		return f.word(slices.Index(f.names, name)), true
	case f.forCodex:
		if index := slices.IndexFunc(f.words, func(word string) bool { return strings.HasPrefix(word, name+"=") }); index >= 0 {
			return unquote(f.word(index)[len(name)+1:]), true
		}
	}
	return "", false
}

// word returns an argument, or "" if there are too few.
func (f *filling) word(index int) string {
	if index >= len(f.words) {
		return ""
	}
	f.used = max(f.used, f.ends[index])
	return f.words[index]
}
