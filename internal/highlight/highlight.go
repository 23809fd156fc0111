// Package highlight divides code into the pieces that the terminal and the page
// colour, and keeps outside text from making that slow.
package highlight

import (
	"iter"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// longestLine is the longest that is highlighted: some lexers take time
// quadratic in a line's length.
const longestLine = 500

// Class is what a piece of code is. Plain code has none.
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

// knownLexers remembers each search, since one that fails tries every file pattern.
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
			if rest = rest[len(piece):]; !yield(piece, classOf(token.Type)) {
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
	if language == "" || len(language) > longestLine {
		return none
	}
	for line := range strings.Lines(code) {
		if len(line) > longestLine {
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

// untilPanic ends tokens where their lexer panics, which is how one says that a
// pattern has run out of time. The caller's own panics pass through.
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
