package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"agent/internal/transcript"
)

const (
	maxImportDepth = 5
	// maxImports bounds the @words of one file that are looked up.
	maxImports = 500
)

// importPattern matches an @ that starts a word, which that of an e-mail address does not.
var importPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:^|[\\s\\pZ(*（：])@((?:\\\\ |[^\\s\\pZ`，。）]){1,1000})")
})

// importsIn returns what follows each @ that is not in code or in a comment. Not all of these name a file.
func importsIn(text string) (words []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	inline, blocks := findCode(text)
	for _, match := range importPattern().FindAllStringSubmatchIndex(text, -1) {
		if start := match[2]; !inline.contain(start) && !blocks.contain(start) {
			words = append(words, strings.ReplaceAll(text[start:match[3]], `\ `, " "))
		}
	}
	return words
}

// withoutPunctuation cuts off a #heading, and the marks that follow a path in a sentence.
func withoutPunctuation(word string) string {
	word, _, _ = strings.Cut(word, "#")
	return strings.TrimRight(word, `.,;:!?)]*"'`)
}

// findImport returns the file that an @word in from names. It is zero if there is none, as for an npm scope or a person's handle.
func (g *gatherer) findImport(from source, word string) source {
	// A file that is linked from a folder of dotfiles names its neighbours there.
	folders := []string{filepath.Dir(from.path)}
	if path, err := from.resolve(); err == nil && path != from.path {
		folders = []string{filepath.Dir(path), folders[0]}
	}
	for _, name := range []string{word, withoutPunctuation(word)} {
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome && g.Home.Dir != "" {
			name = filepath.Join(g.Home.Dir, rest)
		}
		for _, dir := range folders {
			path := filepath.Clean(name)
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, name)
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return g.imported(from, path)
			}
		}
	}
	return source{}
}

// imported returns the source of a file that from imports. A file of the repository
// stays confined to the repository, even if one of the user's own has imported it.
func (g *gatherer) imported(from source, path string) source {
	top := g.workspaceFolder()
	if rel, err := filepath.Rel(top.path, path); err == nil && isInside(top.boundary, path) {
		return top.join(rel)
	}
	from.path, from.shown = path, filepath.ToSlash(path)
	return from
}

func (g *gatherer) addImports(from source, text string, depth int) {
	for i, word := range importsIn(text) {
		name := withoutPunctuation(word)
		if i == maxImports {
			g.report.failPart(from, "the import @"+name, fmt.Errorf("only a file's first %d @words are looked up", maxImports))
			return
		}
		file := g.findImport(from, word)
		switch {
		case file.path != "":
			g.report.failPart(from, "the import @"+name, g.addImport(from, file, depth+1))
		case strings.HasSuffix(name, ".md"), strings.HasPrefix(name, "./"), strings.HasPrefix(name, "../"), strings.HasPrefix(name, "~/"):
			g.report.skip(from, "the import @"+name, "there is no such file")
		}
	}
}

func (g *gatherer) addImport(from, file source, depth int) error {
	if file.boundary != "" && !isInside(file.boundary, file.path) {
		return errors.New("it is outside the project")
	}
	path, err := file.resolve()
	if err != nil || g.seen[path] {
		return err
	}
	for _, name := range []string{file.path, path} {
		if secret := file.describeSecret(name); secret != "" {
			return errors.New("it is " + secret)
		}
	}
	if depth > maxImportDepth {
		return fmt.Errorf("imports are followed only %d deep", maxImportDepth)
	}
	text, err := file.text()
	if err == nil {
		g.add(file, text, "the instructions, imported by "+transcript.Line(from.shown), depth)
	}
	return err
}
