package markdown

import (
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// longestLexed is the longest line that is highlighted: some lexers take time
// quadratic in a line's length.
const longestLexed = 500

// tokenStyles is looked up by a token's type, then its subcategory, then its category.
var tokenStyles = map[chroma.TokenType]tcell.Style{
	chroma.Comment:           styled.Dim,
	chroma.CommentPreproc:    styled.Magenta,
	chroma.Keyword:           styled.Magenta,
	chroma.OperatorWord:      styled.Magenta,
	chroma.KeywordType:       styled.Cyan,
	chroma.KeywordConstant:   styled.Yellow,
	chroma.LiteralString:     styled.Green,
	chroma.LiteralNumber:     styled.Yellow,
	chroma.NameBuiltin:       styled.Cyan,
	chroma.NameClass:         styled.Cyan,
	chroma.NameAttribute:     styled.Cyan,
	chroma.NameDecorator:     styled.Yellow,
	chroma.NameFunction:      styled.Blue,
	chroma.NameTag:           styled.Blue,
	chroma.GenericInserted:   styled.Green,
	chroma.GenericDeleted:    styled.Red,
	chroma.GenericHeading:    styled.Bold,
	chroma.GenericSubheading: styled.Cyan,
	chroma.GenericPrompt:     styled.Dim,
}

// knownLexers remembers each search, since one that fails tries every file pattern.
var knownLexers sync.Map

func code(source, language string, width int) []styled.Line {
	indent := styled.Spaces(min(2, width-narrowest))
	return styled.Hang(indent, indent, highlight(source, language).Break(width-len(indent.String())))
}

func highlight(source, language string) styled.Line {
	plain := styled.New(source, styled.Plain)
	lexer := lexerFor(language)
	if lexer == nil {
		return plain
	}
	for line := range strings.Lines(source) {
		if len(line) > longestLexed {
			return plain
		}
	}
	tokens, err := lexer.Tokenise(nil, plain.String())
	if err != nil {
		return plain
	}
	var line styled.Line
	for token := tokens(); token != chroma.EOF; token = tokens() {
		line = line.Add(token.Value, styleOf(token.Type))
	}
	return line
}

func lexerFor(language string) chroma.Lexer {
	if language == "" || len(language) > longestLexed {
		return nil
	}
	found, searched := knownLexers.Load(language)
	if !searched {
		found = lexers.Get(language)
		knownLexers.Store(language, found)
	}
	lexer, _ := found.(chroma.Lexer)
	return lexer
}

func styleOf(token chroma.TokenType) tcell.Style {
	for _, kind := range []chroma.TokenType{token, token.SubCategory(), token.Category()} {
		if style, known := tokenStyles[kind]; known {
			return style
		}
	}
	return styled.Plain
}
