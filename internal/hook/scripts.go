package hook

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"agent/internal/config"
)

var (
	// A word with one of scriptExtensions is a script even if there is no such file yet.
	scriptExtensions = []string{".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".ps1"}
	// An argument with one of noteExtensions is no script, so a hook can show the model a file that the model keeps.
	noteExtensions = []string{".md", ".txt", ".log", ".jsonl"}
)

// Scripts returns the absolute paths of the files that the hooks' commands name and may run. It is as much as the
// commands' text shows. A script in a folder named "hooks" stands for that folder, which usually has its modules too.
func Scripts(hooks []config.Hook, workspace string, environ []string) (paths []string) {
	for _, h := range hooks {
		search := scriptSearch{dirs: []string{folderOf(h, workspace)}, expansion: &expand.Config{
			Env: expand.ListEnviron(environOf(h, workspace, environ)...),
			// Before a script's name, a substitution is one such as $(pwd) or $(git rev-parse --show-toplevel).
			CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
				_, err := io.WriteString(w, folderOf(h, workspace))
				return err
			},
			ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", nil },
		}}
		if h.Args != nil {
			search.addCommand(programWords(h, workspace), 0)
		} else {
			search.addLine(h.Command, 0)
		}
		paths = append(paths, search.found...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// scriptSearch collects the scripts of one hook.
type scriptSearch struct {
	expansion *expand.Config
	// dirs are the hook's folder and each folder that a cd has named.
	dirs  []string
	found []string
}

// addLine searches a line for the shell. depth counts the lines around it, as with bash -c.
func (s *scriptSearch) addLine(line string, depth int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, s.literal(word))
			}
			s.addCommand(words, depth)
		case *syntax.Assign:
			s.addWord(s.literal(node.Value), false)
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				s.addWord(s.literal(node.Word), false)
			}
		}
		return true
	})
}

// literal expands a word without running anything or listing any folder.
func (s *scriptSearch) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	fields, _ := expand.Fields(s.expansion, word) // A word that cannot be expanded names nothing.
	return strings.Join(fields, " ")
}

func (s *scriptSearch) addCommand(words []string, depth int) {
	const maxDepth, maxDirs = 3, 16
	if len(words) == 2 && (words[0] == "cd" || words[0] == "pushd") && len(s.dirs) < maxDirs {
		s.dirs = append(s.dirs, absolute(s.dirs[len(s.dirs)-1], words[1]))
		return
	}
	for i, word := range words {
		isLine := i > 0 && strings.HasPrefix(words[i-1], "-") && strings.HasSuffix(words[i-1], "c")
		if isLine && depth < maxDepth {
			s.addLine(word, depth+1)
		}
		if !isLine || !strings.Contains(word, " ") {
			s.addWord(word, i == 0)
		}
	}
}

func (s *scriptSearch) addWord(word string, isProgram bool) {
	if strings.HasPrefix(word, "-") {
		_, word, _ = strings.Cut(word, "=")
	}
	extension := filepath.Ext(word)
	if word == "" || strings.ContainsAny(word, "*\n") || !isProgram && slices.Contains(noteExtensions, extension) {
		return
	}
	mayBeCreated := isProgram && strings.Contains(word, "/") || slices.Contains(scriptExtensions, extension) && filepath.Base(word) != extension
	for _, dir := range s.dirs {
		path := absolute(dir, word)
		info, err := os.Stat(path)
		if isScript := err == nil && info.Mode().IsRegular() || err != nil && mayBeCreated; !isScript {
			continue
		}
		s.found = append(s.found, path)
		if folder := filepath.Dir(path); filepath.Base(folder) == "hooks" && folder != s.dirs[0] {
			s.found = append(s.found, folder)
		}
	}
}
