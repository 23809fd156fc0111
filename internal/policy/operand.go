package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Claude Code's deny rules for paths also stop the common commands that name such a path, as in `cat .env`. This
// file gives the same reach to the rules that were translated from them. It sees only what a command's text
// shows: the sandbox is what stops every program.

// The commands whose operands are files that they read or change. A searching command's first operand is its pattern.
const (
	readingCommands = `cat tac nl head tail less more bat cut sort uniq wc od xxd hexdump strings base64 diff cmp comm paste column
		source . cp mv`
	searchingCommands = `grep egrep fgrep rg sed awk jq yq`
	changingCommands  = `tee touch truncate rm rmdir mv chmod`
)

// maxOperandWork bounds the paths that are looked up for one script.
const maxOperandWork = 20000

// CheckingOperands returns a copy of p that also denies a command which names a file that one of these deny rules
// covers. Commands start in workspace.
func (p *Policy) CheckingOperands(workspace string, deny []string) (*Policy, error) {
	rules, err := parseRules(deny)
	if err != nil {
		return nil, err
	}
	checking := *p
	checking.workspace = workspace
	checking.operandRules = slices.DeleteFunc(rules, func(r rule) bool { return r.bare || !r.appliesTo(read) && !r.appliesTo(edit) })
	return &checking, nil
}

// operand is a word that names a file, with what the command does to that file: read or edit.
type operand struct{ tool, name string }

// findDeniedOperand returns the rule that covers a file which the script names. Any rule denies a script that names
// too many to check.
func (p *Policy) findDeniedOperand(source string) (rule, bool) {
	if len(p.operandRules) == 0 {
		return rule{}, false
	}
	script := expandScript(source)
	operands, dirs := script.redirected, []string{p.workspace}
	for _, argv := range script.calls {
		if len(argv) > 1 && (argv[0] == "cd" || argv[0] == "pushd") && len(dirs) < maxDirectories {
			dirs = append(dirs, absolute(dirs[len(dirs)-1], withHome(argv[1])), absolute(p.workspace, withHome(argv[1])))
			dirs = slices.Compact(dirs)
		}
		operands = append(operands, operandsOf(argv)...)
	}
	if script.tooComplex || len(operands)*len(dirs) > maxOperandWork {
		return p.operandRules[0], true
	}
	for _, dir := range dirs {
		for _, o := range operands {
			name := filepath.Clean(absolute(dir, withHome(o.name)))
			matches, _ := filepath.Glob(name)                 // A malformed pattern is a plain name to the shell too.
			if !strings.HasPrefix(filepath.Base(name), ".") { // A shell's star skips dotfiles.
				matches = slices.DeleteFunc(matches, func(match string) bool { return strings.HasPrefix(filepath.Base(match), ".") })
			}
			for _, name := range append(matches, name) {
				need := fileAccess(o.tool, p.workspace, resolveLinks(name))
				need.Named = fileAccess(o.tool, p.workspace, name).Subject
				if r, denied := findRule(p.operandRules, need); denied {
					return r, true
				}
			}
		}
	}
	return rule{}, false
}

func operandsOf(argv []string) (operands []operand) {
	isOneOf := func(commands string) bool { return slices.Contains(strings.Fields(commands), path.Base(argv[0])) }
	hasOption := func(options ...string) bool {
		return slices.ContainsFunc(argv[1:], func(arg string) bool {
			return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(arg, option) })
		})
	}
	names := slices.DeleteFunc(slices.Clone(argv[1:]), func(arg string) bool { return arg == "" || arg[0] == '-' })
	if isOneOf(searchingCommands) && len(names) > 0 && !hasOption("-e", "-f", "--regexp", "--expression", "--file") {
		names = names[1:]
	}
	for i, name := range names {
		if isOneOf(readingCommands) || isOneOf(searchingCommands) {
			operands = append(operands, operand{read, name})
		}
		if isOneOf(changingCommands) || isOneOf("sed") && hasOption("-i", "--in-place") || isOneOf("cp") && i == len(names)-1 {
			operands = append(operands, operand{edit, name})
		}
	}
	return operands
}

// withHome expands the home folder at the start of a word.
func withHome(word string) string {
	for _, prefix := range []string{"~", "$HOME", "${HOME}"} {
		if rest, found := strings.CutPrefix(word, prefix); found && (rest == "" || rest[0] == '/') {
			home, _ := os.UserHomeDir() // With no home folder, the shell finds nothing there either.
			return home + rest
		}
	}
	return word
}
