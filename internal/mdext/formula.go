package mdext

import (
	"strings"

	"github.com/yuin/goldmark/util"
)

// The delimiters of formulas also occur in prices, shell commands, regular expressions and escaped Markdown. This
// file tells them apart. In doubt, text stays text.

// texMarks are common in formulas and rare in prose.
const texMarks = `\^_=`

var (
	texCommand = lazyRegexp(`\\[a-zA-Z]+`)
	// notation is the part of a formula that may hold words: commands, groups and the names of functions.
	notation = lazyRegexp(`\\[a-zA-Z]+|\{[^{}]*\}|\b(sin|cos|tan|log|exp|max|min|gcd|mod|lim|det)\b`)
	word     = lazyRegexp(`\pL{3}|\s(or|to|of|is|in|at|on|vs)\s|[^\x00-\x7f]{2}`)
	sentence = lazyRegexp(`\pL{2,},? \pL{2,},? \pL{2,}`)
	// shellStart matches what follows the dollar sign of $HOME, ${name}, $(pwd), $? or the keyword $Id$.
	shellStart = lazyRegexp(`^([A-Z]{4}|Id$|env:|\{\w+[}:]|\([a-z]{2,}[ )]|[?@#*/!.,;:)])`)
	// openEnd matches the end of the text between two prices or variables, as in $5-$10 and $a/$b.
	openEnd = lazyRegexp(`(^|[^^_\\])[-+*/:,;=(\[<>&~_]$`)
	// patternStart matches the start of a group in a regular expression, or in the arguments of find.
	patternStart = lazyRegexp(`^(\.[*+]|\[\^|\[[^\]]*\](\*|\\[+{])|\\[wds]\b|\s+-[a-z]{3})`)
	// documentMarkup occurs in a LaTeX document, but not inside a formula.
	documentMarkup = lazyRegexp(`(^|[^\\])(\$|\\[\[(])|\\(documentclass|usepackage|(sub)*section|chapter|item|input|include\w*|cite\w*|ref|` +
		`(re)?newcommand|title|caption|begin\{(document|figure|table|tabular|itemize|enumerate|tikzpicture|theorem|proof|abstract))\b`)
)

// encloseFormula reports whether tex is a formula, given the byte before the delimiters and the text after them.
func (d delimiters) encloseFormula(before byte, tex string, after []byte) bool {
	if strings.TrimSpace(tex) == "" || strings.Contains(tex, "`") {
		return false
	}
	next := at(after, 0)
	hasWords := word().MatchString(notation().ReplaceAllString(tex, " "))
	switch d.opening {
	case "$":
		touchesName := util.IsAlphaNumeric(before) || before == '$' || util.IsAlphaNumeric(next) || strings.IndexByte("${(", next) >= 0
		isCode := shellStart().MatchString(tex) || openEnd().MatchString(tex) || strings.Contains(tex, `"`) || before == '\'' && strings.HasSuffix(tex, "'")
		return !touchesName && !isCode && tex == strings.TrimSpace(tex) && (!hasWords || texCommand().MatchString(tex) && !isProse(tex))
	case "$$":
		touchesName := before == '$' || next == '$' || tex[0] == '$' || strings.IndexByte("./", tex[0]) >= 0
		return !touchesName && !openEnd().MatchString(strings.TrimSpace(tex)) && (!hasWords || strings.ContainsAny(tex, texMarks) && !isProse(tex))
	case `\(`:
		inPattern := strings.IndexByte(`^\`, before) >= 0 || next == '\\' && util.IsNumeric(at(after, 1)) || patternStart().MatchString(tex)
		isSymbol := tex == strings.ToUpper(tex) // the triangle ABC
		return !inPattern && (!hasWords || isSymbol || strings.ContainsAny(tex, texMarks+"(") && !isProse(tex))
	}
	// \[1\] and \[x\] are escaped brackets, and dir\[id]\ is a path.
	hasOperator := texCommand().MatchString(tex) || strings.ContainsAny(tex, "^=") || !hasWords && strings.ContainsAny(tex, "_+<>/( \n")
	return !util.IsAlphaNumeric(before) && hasOperator && !isProse(tex) && !patternStart().MatchString(tex)
}

// isProse reports whether tex has a row of words that no command sets as text.
func isProse(tex string) bool { return sentence().MatchString(notation().ReplaceAllString(tex, "#")) }

// IsTeX reports whether a fenced block of code in this language may be a formula.
func IsTeX(language string) bool {
	return language == "math" || language == "latex" || language == "tex" || language == "katex"
}

// FormulaIn returns the formula that a fenced block of code consists of, or "" if the block is anything else, such
// as a part of a LaTeX document.
func FormulaIn(language, code string) string {
	if !IsTeX(language) {
		return ""
	}
	tex := strings.TrimSpace(code)
	d, delimited := delimitersAt([]byte(tex))
	if inner, closed := strings.CutSuffix(tex[len(d.opening):], d.closing); delimited && closed {
		tex = strings.TrimSpace(inner)
	}
	if language != "math" && (documentMarkup().MatchString(tex) || isProse(tex) || !strings.ContainsAny(tex, texMarks+"+")) {
		return ""
	}
	return tex
}
