package highlight

import (
	"maps"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

func TestUnfinishedCodeComesBackWholeInEveryLanguage(t *testing.T) {
	const start = "x = $f(\"a\r\n  {[1 // b\n"
	for _, language := range append(lexers.Names(false), "", "nosuch") {
		for _, code := range []string{start + "'", start + "```jungle\n'", "```rc\n`\n```\n"} {
			var whole strings.Builder
			for piece := range Pieces(code, language) {
				whole.WriteString(piece)
			}
			if whole.String() != code {
				t.Errorf("%s gives %q", language, whole.String())
			}
		}
	}
}

func TestALastLineWithNoEndIsClassed(t *testing.T) {
	classed := map[string]Class{}
	for piece, class := range Pieces("return 1; // why", "c") {
		classed[piece] = class
	}
	if classed["return"] != Keyword || classed["1"] != Number || classed["// why"] != Comment {
		t.Errorf("got %v", classed)
	}
}

func TestCodeThatALexerGivesUpOnStaysPlain(t *testing.T) {
	lexers.Register(chroma.MustNewLexer(&chroma.Config{Name: "backtracking"}, func() chroma.Rules {
		return chroma.Rules{"root": {{Pattern: `if`, Type: chroma.Keyword}, {Pattern: `(a|aa)+$`, Type: chroma.LiteralString}}}
	}))
	slow := strings.Repeat("a", 200) + "!"
	classed := maps.Collect(Pieces("if"+slow, "backtracking"))
	if !maps.Equal(classed, map[string]Class{"if": Keyword, slow: ""}) {
		t.Errorf("got %v", classed)
	}
}
