package policy

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// blanks may surround a script without changing it.
const blanks = " \t\n"

// hasAmbiguousText matches text that the parser and a real shell read differently: a control character such as CR, and a
// backslash that ends a comment or may join the lines of a here-document into its delimiter.
var hasAmbiguousText = lazyPattern(`[\x00-\x08\x0B-\x1F]|(#.*|<<(?s:.*))\\\n`)

// script is what a shell command line would do, as far as its text tells.
type script struct {
	// commands are all of its simple commands, however deeply nested.
	commands []command
	// statements are the texts of its pipelines, lists and redirected commands.
	statements []string
	// redirected are the files that its redirections open.
	redirected []operand
	// opaque is set if the script does more than run those commands, such as opening a file or evaluating text. No
	// pattern for a single command allows an opaque script.
	opaque bool
	// tooDeep is set if the script is nested too deeply to list its commands.
	tooDeep bool
	// loops is set if a command may run more than once.
	loops bool

	source string
	// piped has the statements that read from a pipe, and chained those that are links of a chain of && that is the
	// whole script.
	piped, chained map[*syntax.Stmt]bool
	// feeders has the words of the simple command on the left of a statement's pipe.
	feeders map[*syntax.Stmt][]word
}

// command is one simple command.
type command struct {
	assignments []string
	words       []word
	// input is the text of its here-documents.
	input []string
	// evaluating is set if the command is a builtin that may run code from its arguments.
	evaluating bool
	// piped is set if the command's input is the output of the command before it.
	piped bool
	// feeder has the words of that command, if it is a simple one that starts the pipeline.
	feeder []word
	// chained is set if the commands after this one run only if it succeeded, and in the same shell.
	chained bool
}

// word is a command's name or one of its arguments.
type word struct {
	source string
	// value is the word without its quoting. Expansions stay as written.
	value string
	// dynamic is set when the shell expands the word to something else.
	dynamic bool
	// computed is set if the word could expand to any text, as a variable can and a glob cannot.
	computed bool
	// splits is set if the word could expand to several words.
	splits bool
}

func parseScript(source string) *script {
	s := &script{source: source, piped: map[*syntax.Stmt]bool{}, chained: map[*syntax.Stmt]bool{}, feeders: map[*syntax.Stmt][]word{}}
	file, err := syntax.NewParser().Parse(depthLimitedReader{strings.NewReader(source)}, "")
	s.tooDeep = errors.Is(err, errTooDeep) || err == nil && !walk(file, s.visit)
	if s.tooDeep {
		s.opaque = true
		return s
	}
	// A shell runs the lines before a syntax error.
	if err != nil || hasAmbiguousText(source) {
		s.opaque = true
		s.guessCommands(source)
		s.guessCommands(strings.ReplaceAll(source, "\\\n", ""))
	}
	return s
}

// visit marks the script as opaque unless node is a construct that only runs the commands inside it. Arithmetic, for
// example, is opaque, since it runs code that it finds in variables.
func (s *script) visit(node syntax.Node) {
	plain := true
	switch n := node.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.Redirect, *syntax.Word, *syntax.Lit,
		*syntax.DblQuoted, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause,
		*syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause, *syntax.ProcSubst:
	case *syntax.File:
		if len(n.Stmts) == 1 {
			s.chained[n.Stmts[0]] = true
		}
	case *syntax.WhileClause, *syntax.ForClause:
		s.loops = true
	case *syntax.Stmt:
		s.addStatement(n)
	case *syntax.Assign:
		plain = n.Index == nil
	case *syntax.WordIter:
		// A loop over PATH or the like changes what its commands mean.
		plain = n.Name.Value != strings.ToUpper(n.Name.Value)
	case *syntax.SglQuoted:
		// A shell without $'...' ends the string at the escaped quote.
		plain = !strings.Contains(n.Value, "'")
	case *syntax.CmdSubst:
		// Shells differ over escapes between backquotes.
		plain = !n.Backquotes || !strings.Contains(s.text(n), `\`)
	case *syntax.ParamExp:
		plain = plainParameter(n)
	default:
		plain = false
	}
	s.opaque = s.opaque || !plain
}

// plainParameter accepts $x, ${x}, ${#x}, and forms such as ${x:-text} and ${x%text}.
func plainParameter(p *syntax.ParamExp) bool {
	if p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return false
	}
	if p.Exp == nil {
		return true
	}
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull,
		syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return p.Exp.Word == nil || p.Exp.Word.Lit() != "" && !strings.ContainsAny(p.Exp.Word.Lit(), `<>('"\`)
	}
	return false
}

func (s *script) addStatement(stmt *syntax.Stmt) {
	s.statements = append(s.statements, strings.TrimRight(s.text(stmt), "; "))
	c := command{piped: s.piped[stmt], feeder: s.feeders[stmt], chained: s.chained[stmt] && !stmt.Negated && !stmt.Background}
	for _, r := range stmt.Redirs {
		c.piped = c.piped && r.N != nil && r.N.Value == "2" // Any other redirection may replace the pipe.
		s.opaque = s.opaque || !opensNoFile(r, stmt)
		switch r.Op {
		case syntax.RdrIn:
			s.redirected = append(s.redirected, operand{read, s.word(r.Word).value})
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll, syntax.RdrInOut:
			s.redirected = append(s.redirected, operand{edit, s.word(r.Word).value})
		}
		if r.Hdoc != nil {
			c.input = append(c.input, s.word(r.Hdoc).value)
		} else if r.Op == syntax.WordHdoc {
			c.input = append(c.input, s.word(r.Word).value)
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		for _, assignment := range cmd.Assigns {
			c.assignments = append(c.assignments, s.text(assignment))
		}
		for _, arg := range cmd.Args {
			c.words = append(c.words, s.word(arg))
		}
	case *syntax.DeclClause:
		c.words = []word{{source: cmd.Variant.Value, value: cmd.Variant.Value}}
		for _, arg := range cmd.Args {
			c.words = append(c.words, s.declared(arg))
		}
	case *syntax.BinaryCmd:
		s.piped[cmd.Y] = cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
		if call, isSimple := cmd.X.Cmd.(*syntax.CallExpr); isSimple && cmd.Op == syntax.Pipe {
			for _, arg := range call.Args {
				s.feeders[cmd.Y] = append(s.feeders[cmd.Y], s.word(arg))
			}
		}
		s.chained[cmd.X] = c.chained && cmd.Op == syntax.AndStmt
		s.chained[cmd.Y] = s.chained[cmd.X]
		return
	default:
		return
	}
	c.evaluating = c.evaluates()
	s.opaque = s.opaque || c.evaluating
	s.commands = append(s.commands, c)
}

func opensNoFile(r *syntax.Redirect, stmt *syntax.Stmt) bool {
	if r.N != nil && strings.Trim(r.N.Value, digits) != "" {
		return false // {name}> assigns a variable.
	}
	target := r.Word.Lit()
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.DplIn, syntax.DplOut:
		if target == "-" || target != "" && strings.Trim(target, digits) == "" {
			return true
		}
	case syntax.RdrAll, syntax.AppAll:
		// A shell without &> takes the words after it for a second command.
		if stmt.Cmd != nil && stmt.Cmd.End().After(r.Pos()) {
			return false
		}
	}
	return slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target)
}

func (s *script) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

// declared returns an argument of a builtin such as declare or export as one word.
func (s *script) declared(arg *syntax.Assign) word {
	if arg.Value == nil {
		return word{source: s.text(arg), value: s.text(arg)}
	}
	w := s.word(arg.Value)
	if arg.Name != nil { // the value of an assignment is never split
		w.source, w.value, w.splits = s.text(arg), arg.Name.Value+"="+w.value, false
	}
	return w
}

// hasBraceList finds {a,b} and {1..3}, but not the braces of HEAD@{1}.
var hasBraceList = lazyPattern(`(?s)\{.*,.*\}|\{[^{}]*\.\.[^{}]*\}`)

func (s *script) word(node *syntax.Word) word {
	w := word{source: s.text(node)}
	var value strings.Builder
	s.unquote(&w, &value, node.Parts, false)
	w.value = value.String()
	opensBrace := slices.ContainsFunc(node.Parts, func(part syntax.WordPart) bool {
		literal, ok := part.(*syntax.Lit)
		return ok && strings.Contains(literal.Value, "{")
	})
	if opensBrace && hasBraceList(w.source) {
		w.computed, w.splits = true, true
	}
	return w
}

// unquote writes the parts' text to value, and notes in w how the shell expands them.
func (s *script) unquote(w *word, value *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			value.WriteString(unescape(p.Value, quoted))
			if !quoted && p.Value != "{}" && (p.Value != "[" || len(parts) > 1) {
				w.dynamic = w.dynamic || strings.ContainsAny(p.Value, globCharacters+"{")
				w.splits = w.splits || strings.ContainsAny(p.Value, globCharacters)
			}
		case *syntax.SglQuoted:
			text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{p}})
			value.WriteString(text)
			w.dynamic, w.computed = w.dynamic || err != nil, w.computed || err != nil
		case *syntax.DblQuoted:
			s.unquote(w, value, p.Parts, true)
		default:
			text := s.text(p)
			value.WriteString(text)
			w.dynamic = true
			if isNumber := slices.Contains([]string{"$?", "$#", "$$"}, text); !isNumber {
				_, isParameter := p.(*syntax.ParamExp)
				w.computed, w.splits = true, w.splits || !quoted || isParameter && strings.Contains(text, "@")
			}
		}
	}
}

func unescape(text string, quoted bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// guessCommands gives deny rules something to match in text that cannot be parsed reliably. It takes whatever stands
// between two operators as a command.
func (s *script) guessCommands(source string) {
	unquoted := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(source)
	for piece := range strings.FieldsFuncSeq(unquoted, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		var c command
		for field := range strings.FieldsSeq(piece) {
			if len(c.words) > 0 || !syntax.IsKeyword(field) && !strings.Contains(field, "=") {
				c.words = append(c.words, word{source: field, value: field})
			}
		}
		s.commands = append(s.commands, c)
	}
	s.statements = slices.AppendSeq(s.statements, strings.SplitSeq(source, "\n"))
}

// maxFrames has room for some hundreds of levels of nesting, or for a list or a
// pipeline of 2,000 commands, each of which is a level of the tree.
const maxFrames = 4000

var errTooDeep = errors.New("the script is nested too deeply")

// depthLimitedReader fails once its caller's stack is too deep, which stops the shell parser. The parser has no limit
// of its own, and takes kilobytes of stack for each open parenthesis.
type depthLimitedReader struct{ source io.Reader }

func (s depthLimitedReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.source.Read(p)
}

// walk visits the nodes of a tree, and reports false if it stopped because the tree is too deep.
func walk(root syntax.Node, visit func(syntax.Node)) (whole bool) {
	depth, whole := 0, true
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		whole = whole && depth < maxFrames
		if whole {
			depth++
			visit(node)
		}
		return whole
	})
	return whole
}
