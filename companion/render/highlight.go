package render

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark/ast"
)

const (
	// longestLexed is the longest line that is highlighted: some lexers take time
	// quadratic in a line's length.
	longestLexed    = 500
	longestLanguage = 32
	// highlightTime is for all the code of one text. What is left stays plain.
	highlightTime = time.Second
	// highlightUntil is the key of that deadline in a document's metadata.
	highlightUntil = "highlight until"
)

// tokenClasses is looked up by a token's type, then its subcategory, then its category.
var tokenClasses = map[chroma.TokenType]string{
	chroma.Comment:           "hl-comment",
	chroma.CommentPreproc:    "hl-keyword",
	chroma.Keyword:           "hl-keyword",
	chroma.OperatorWord:      "hl-keyword",
	chroma.KeywordType:       "hl-type",
	chroma.KeywordConstant:   "hl-number",
	chroma.LiteralString:     "hl-string",
	chroma.LiteralNumber:     "hl-number",
	chroma.NameBuiltin:       "hl-type",
	chroma.NameClass:         "hl-type",
	chroma.NameAttribute:     "hl-type",
	chroma.NameDecorator:     "hl-number",
	chroma.NameFunction:      "hl-name",
	chroma.NameTag:           "hl-name",
	chroma.GenericInserted:   "hl-added",
	chroma.GenericDeleted:    "hl-removed",
	chroma.GenericHeading:    "hl-name",
	chroma.GenericSubheading: "hl-type",
	chroma.GenericPrompt:     "hl-comment",
}

// endless names the lexers that never return from some inputs. Code that names
// one counts too, since the lexers of markup call others by name.
var endless = regexp.MustCompile(`(?i)jsonata|jungle`)

// knownLexers remembers each search, since one that fails tries every file pattern.
var knownLexers sync.Map

func codeMarkup(node ast.Node, source []byte) (before, after string) {
	deadline, _ := node.OwnerDocument().Meta()[highlightUntil].(time.Time)
	code := highlight(string(node.Lines().Value(source)), languageOf(node, source), deadline)
	return `<pre tabindex="0"><code>` + code, "</code></pre>\n"
}

// languageOf returns the name after a fence, if it can be that of a language.
func languageOf(node ast.Node, source []byte) string {
	fenced, ok := node.(*ast.FencedCodeBlock)
	if !ok {
		return ""
	}
	name := strings.ToLower(string(fenced.Language(source)))
	if len(name) > longestLanguage || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}

func highlight(code, language string, deadline time.Time) string {
	if language == "" || time.Now().After(deadline) {
		return html.EscapeString(code)
	}
	var out strings.Builder
	next := tokensOf(code, language)
	// A token counts only if it is the code's own text, so no lexer can alter that.
	for token := next(); token != chroma.EOF && strings.HasPrefix(code, token.Value); token = next() {
		code = code[len(token.Value):]
		if class := classOf(token.Type); class != "" {
			out.WriteString(`<span class="` + class + `">` + html.EscapeString(token.Value) + "</span>")
		} else {
			out.WriteString(html.EscapeString(token.Value))
		}
		if time.Now().After(deadline) {
			break
		}
	}
	return out.String() + html.EscapeString(code)
}

// tokensOf yields nothing for code that cannot be highlighted.
func tokensOf(code, language string) chroma.Iterator {
	none := chroma.Literator()
	for line := range strings.Lines(code) {
		if len(line) > longestLexed {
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

func classOf(token chroma.TokenType) string {
	for _, kind := range []chroma.TokenType{token, token.SubCategory(), token.Category()} {
		if class, known := tokenClasses[kind]; known {
			return class
		}
	}
	return ""
}
