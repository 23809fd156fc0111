package mdext

import (
	"slices"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// formulasIn returns the TeX of each formula in a text.
func formulasIn(markdown string) (found []string) {
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.GFM, Extension)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if formula, ok := node.(*Math); ok && entering {
			found = append(found, formula.TeX)
		} else if block, ok := node.(*MathBlock); ok && entering && block.TeX(source) != "" {
			found = append(found, block.TeX(source))
		}
		return ast.WalkContinue, nil
	})
	return found
}

func TestFormulasAreFoundAsModelsWriteThem(t *testing.T) {
	for source, want := range map[string][]string{
		`Let $x$ and $y_i^2$ be ($a*b*c$).`:                          {"x", "y_i^2", "a*b*c"},
		`**$E = mc^2$**, the $n$-th, $0$, $-1$, $[0, 1]$ or $f'$`:    {"E = mc^2", "n", "0", "-1", "[0, 1]", "f'"},
		`$O(n \log n)$ and $O(n log n)$ and $x^*$ and $(a+b)$`:       {`O(n \log n)`, "O(n log n)", "x^*", "(a+b)"},
		`$T_{total}$, $\text{if it is so}$ and $\$5 + x$`:            {"T_{total}", `\text{if it is so}`, `\$5 + x`},
		`It costs $5, so $x = 5$.`:                                   {"x = 5"},
		`能量$E$守恒`:                                                    {"E"},
		`\(a\), \( \frac{1}{2} \), \(ABC\), \([0,1]\) and \(n\)th`:   {"a", `\frac{1}{2}`, "ABC", "[0,1]", "n"},
		`So \[ a^2 + b^2 \] and $$Area = width * height$$ and $$x$$`: {"a^2 + b^2", "Area = width * height", "x"},
		"$$\na\n- b\n=\n+ c\n$$\nafter $z$":                          {"a\n- b\n=\n+ c", "z"},
		"So:\r\n\\[\r\nx\r\n\\].\r\n":                                {"x\r\n."},
		"$$\\begin{aligned}\na &= b \\\\[2pt]\n\\end{aligned}$$":     {"\\begin{aligned}\na &= b \\\\[2pt]\n\\end{aligned}"},
		"So: $$\nx = 1\n$$\nand $y$":                                 {"x = 1", "y"},
		"1. First\n   $$\n   x\n   $$\n2. Second\n\n> $$\n> y\n> $$": {"x", "y"},
		"| a |\n|---|\n| $x_1$ |":                                    {"x_1"},
		"$$\n\nA stray mark hides no $x$.":                           {"x"},
	} {
		if got := formulasIn(source); !slices.Equal(got, want) {
			t.Errorf("%q has the formulas %q, not %q", source, got, want)
		}
	}
}

func TestMoneyShellAndPatternsAreNoFormulas(t *testing.T) {
	for _, source := range []string{
		"costs $5 and $10", "$5-$10", "$5/$10", "$5, $6,$7", "5$ and 10$", "$5 or 10$", "US$5 to US$ 6", "$1.50/kg ($3)", "$20k–$30k", "$5+$", "cheap ($), dear ($$), dearest ($$$)",
		"$HOME/$USER", "$HOME$USER", "$a$b", "${a}${b}", "$(pwd)/$(date)", "$PATH:$HOME/bin", `"$a" "$@"`, "$1 $2", "$?,$!", "$x=$_", "$Id$", "$MY_VAR$", "$this->$name",
		`$env:TEMP\a\b$`, "$ ls\n$ pwd", "echo $$ and then $$", "kill $$; wait $$", "/tmp/a.$$ /tmp/b.$$", "$$ is the ID of the shell", "$5 and `a$`", "`$x$`", `\$x\$`,
		"^a$ or ^b$", `awk '{print $1,$2}'`, "Outer$Inner$1", "$scope.$", "    $$\n    x\n    $$",
		`\[1\]`, `\[x\] done`, `\[not a link\]`, `app\[id\]`, `s/\(foo\)/\1/`, `\(a\)\1`, `\(.*\)`, `\([a-z]*\)`, `find . \( -name a -o -name b \)`, `\(see the note\)`,
	} {
		if got := formulasIn(source); got != nil {
			t.Errorf("%q has the formulas %q", source, got)
		}
	}
}

func TestOnlyAFormulaInALaTeXBlockIsOne(t *testing.T) {
	for code, want := range map[string]string{
		`\frac{a}{b}`:   `\frac{a}{b}`,
		"\\[\nx^2\n\\]": "x^2",
		"$$ x^2 $$":     "x^2",
		`\begin{align} a &= b \\[1em] \end{align}`: `\begin{align} a &= b \\[1em] \end{align}`,
		`\documentclass{article}`:                  "",
		`\section{Results}`:                        "",
		`\begin{tabular}{ll} a & b \end{tabular}`:  "",
		`We have $x^2$.`:                           "",
		`This is some \textbf{bold} text.`:         "",
		"$":                                        "",
	} {
		if got := FormulaIn("latex", code); got != want {
			t.Errorf("%q is the formula %q, not %q", code, got, want)
		}
	}
}
