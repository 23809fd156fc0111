// Package highlight divides code into the pieces that the terminal and the page
// colour, and keeps outside text from making that slow.
package highlight

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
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

// endless names the lexers that never return from some inputs. Code that names
// one counts too, since the lexers of markup call others by name.
var endless = regexp.MustCompile(`(?i)jsonata|jungle`)

// knownLexers remembers each search, since one that fails tries every file pattern.
var knownLexers sync.Map

// Pieces yields code in order, with each piece's class. The pieces add up to code
// exactly, whatever the lexer does.
func Pieces(code, language string) iter.Seq2[string, Class] {
	return func(yield func(string, Class) bool) {
		rest, next := code, tokensOf(code, language)
		for token := next(); token != chroma.EOF && rest != ""; token = next() {
			piece := token.Value
			if strings.TrimSuffix(piece, "\n") == rest { // some lexers end the last line themselves
				piece = rest
			}
			if !strings.HasPrefix(rest, piece) {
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
func tokensOf(code, language string) chroma.Iterator {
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
	if !known || endless.MatchString(lexer.Config().Name) || endless.MatchString(code) {
		return none
	}
	tokens, err := lexer.Tokenise(nil, code)
	if err != nil {
		return none
	}
	return tokens
}

func classOf(token chroma.TokenType) Class {
	for _, kind := range []chroma.TokenType{token, token.SubCategory(), token.Category()} {
		if class, known := classes[kind]; known {
			return class
		}
	}
	return ""
}
