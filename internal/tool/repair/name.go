package repair

import (
	"slices"
	"strings"
)

// toolAliases are other agents' names for our tools, as foldName writes them.
var toolAliases = map[string][]string{
	"read":  {"readfile", "viewfile"},
	"write": {"writefile", "createfile"},
	"edit":  {"editfile", "multiedit", "strreplace", "replace"},
	"shell": {"bash", "shellcommand", "runshellcommand", "runcommand", "execcommand", "executecommand"},
	"grep":  {"grepsearch", "searchfilecontent"},
	"fetch": {"webfetch"},
	"todo":  {"todowrite"},
}

// argumentAliases are other names for our tools' arguments, as foldName writes them.
var argumentAliases = map[string][]string{
	"path":        {"filepath", "file", "filename", "absolutepath", "dirpath", "directory"},
	"content":     {"contents", "filetext", "text"},
	"old_string":  {"oldstr", "oldtext"},
	"new_string":  {"newstr", "newtext"},
	"command":     {"cmd"},
	"background":  {"runinbackground", "isbackground"},
	"pattern":     {"regex"},
	"glob":        {"include"},
	"ignore_case": {"i", "caseinsensitive"},
	"context":     {"c"},
	"items":       {"todos"},
	"text":        {"content", "message", "caption"},
	"attachments": {"attachment", "files", "file", "path", "filepath"},
}

// Name returns the name in tools that a model means by name, or name itself if there is none.
func Name(name string, tools []string) string {
	if slices.Contains(tools, name) {
		return name
	}
	// Models put a namespace before a name, and servers leave a special token after it.
	bare, _, _ := strings.Cut(name, "<|")
	for _, namespace := range []string{"functions.", "default_api.", "default_api:"} {
		bare = strings.TrimPrefix(bare, namespace)
	}
	if intended, found := onlyMatch(bare, tools, toolAliases); found {
		return intended
	}
	return name
}

// onlyMatch finds the candidate that equals name apart from case and separators, or that has name among its
// aliases. It finds nothing if several candidates match.
func onlyMatch(name string, candidates []string, aliases map[string][]string) (match string, found bool) {
	name = foldName(name)
	for _, candidate := range candidates {
		if foldName(candidate) == name || slices.Contains(aliases[candidate], name) {
			if found {
				return "", false
			}
			match, found = candidate, true
		}
	}
	return match, found
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// foldName makes old_string, oldString and Old-String the same.
func foldName(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }
