// Package highlight splits source code into classified pieces, which the terminal and the page colour. It
// bounds the time that untrusted text can take, and leaves code plain if its lexer fails.
package highlight

import (
	"iter"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// LongestLine is the length above which a line turns highlighting off, since some lexers take quadratic time.
const LongestLine = 500

// Class is the syntactic kind of a piece of code. It is empty for plain code.
type Class string

// The classes.
const (
	Comment Class = "comment"
	Keyword Class = "keyword"
	Type    Class = "type"
	Number  Class = "number"
	String  Class = "string"
	Name    Class = "name"
	Added   Class = "added"
	Removed Class = "removed"
)

// classes is looked up by a token's type, then its subcategory, then its category.
var classes = map[chroma.TokenType]Class{
	chroma.Comment:           Comment,
	chroma.CommentPreproc:    Keyword,
	chroma.Keyword:           Keyword,
	chroma.OperatorWord:      Keyword,
	chroma.KeywordType:       Type,
	chroma.KeywordConstant:   Number,
	chroma.LiteralString:     String,
	chroma.LiteralNumber:     Number,
	chroma.NameBuiltin:       Type,
	chroma.NameClass:         Type,
	chroma.NameAttribute:     Type,
	chroma.NameDecorator:     Number,
	chroma.NameFunction:      Name,
	chroma.NameTag:           Name,
	chroma.GenericInserted:   Added,
	chroma.GenericDeleted:    Removed,
	chroma.GenericHeading:    Name,
	chroma.GenericSubheading: Type,
	chroma.GenericPrompt:     Comment,
}

// The lexer of Plan 9's shell never returns from a lone backtick. It is replaced
// in the registry, since the lexers of markup call others by name.
func init() {
	lexers.Register(chroma.MustNewLexer(lexers.Plan9RC.Config(), lexers.PlaintextRules))
}

// knownLexers caches the lexer of each language, or nil, since a failed search tries every file pattern.
var knownLexers sync.Map

// Pieces yields code in order, with each piece's class. The pieces add up to code
// exactly, whatever the lexer does.
func Pieces(code, language string) iter.Seq2[string, Class] {
	return func(yield func(string, Class) bool) {
		rest := code
		for token := range tokensOf(code, language) {
			piece := token.Value
			if strings.TrimSuffix(piece, "\n") == rest { // some lexers end the last line themselves
				piece = rest
			}
			if rest == "" || !strings.HasPrefix(rest, piece) {
				break
			}
			rest = rest[len(piece):]
			if !yield(piece, classOf(token.Type)) {
				return
			}
		}
		if rest != "" {
			yield(rest, "")
		}
	}
}

// tokensOf yields nothing for code that cannot be highlighted.
func tokensOf(code, language string) iter.Seq[chroma.Token] {
	none := chroma.Literator()
	if language == "" || len(language) > LongestLine {
		return none
	}
	for line := range strings.Lines(code) {
		if len(line) > LongestLine {
			return none
		}
	}
	found, searched := knownLexers.Load(language)
	if !searched {
		found = lexers.Get(language)
		knownLexers.Store(language, found)
	}
	lexer, known := found.(chroma.Lexer)
	if !known {
		return none
	}
	tokens, err := lexer.Tokenise(nil, code)
	if err != nil {
		return none
	}
	return untilPanic(tokens)
}

// untilPanic ends the tokens early if the lexer panics, which is how chroma reports that a pattern has timed
// out. A panic in the caller's loop is not recovered.
func untilPanic(tokens iter.Seq[chroma.Token]) iter.Seq[chroma.Token] {
	return func(yield func(chroma.Token) bool) {
		lexing := true
		defer func() {
			if lexing {
				_ = recover()
			}
		}()
		tokens(func(token chroma.Token) bool {
			lexing = false
			more := yield(token)
			lexing = true
			return more
		})
	}
}

func classOf(token chroma.TokenType) Class {
	for _, kind := range []chroma.TokenType{token, token.SubCategory(), token.Category()} {
		if class, known := classes[kind]; known {
			return class
		}
	}
	return ""
}
