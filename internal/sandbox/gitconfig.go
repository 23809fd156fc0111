package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// harmlessGitKeys are the settings that init, clone, checkout and push write, and a few that scripts commonly set. None
// makes git run a program or read another file. A star stands for the name of a remote, a branch or a submodule.
var harmlessGitKeys = strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
	core.precomposeunicode core.symlinks core.autocrlf core.sparsecheckout core.sparsecheckoutcone extensions.objectformat
	extensions.refstorage extensions.worktreeconfig extensions.relativeworktrees user.name user.email init.defaultbranch
	commit.gpgsign tag.gpgsign pull.rebase gc.auto lfs.repositoryformatversion remote.*.url remote.*.fetch remote.*.mirror
	remote.*.tagopt remote.*.promisor remote.*.partialclonefilter remote.*.gh-resolved branch.*.remote branch.*.merge
	branch.*.rebase branch.*.vscode-merge-base submodule.active submodule.*.url submodule.*.active`)

var gitSectionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([A-Za-z]+)( "[^"\\]*")?\]$`) })

// A gitConfigLine is one line of a git config file.
type gitConfigLine struct {
	text string
	// key is in lower case, with a star for a subsection. It is "" if the line is no setting.
	key, value string
	harmless   bool
}

// parseGitConfig splits a config file into lines. It understands only the plain form that git itself writes, and takes
// anything else for harmful.
func parseGitConfig(data []byte) (lines []gitConfigLine) {
	section := "?"
	for text := range strings.Lines(string(data)) {
		line, trimmed := gitConfigLine{text: text}, strings.Trim(text, " \t\r\n")
		switch header := gitSectionPattern().FindStringSubmatch(trimmed); {
		case trimmed == "":
			line.harmless = true
		case header != nil && header[2] == "":
			section, line.harmless = strings.ToLower(header[1]), true
		case header != nil:
			section, line.harmless = strings.ToLower(header[1])+".*", true
		case strings.HasPrefix(trimmed, "["):
			section = "?"
		default:
			name, value, _ := strings.Cut(trimmed, "=")
			line.key, line.value = section+"."+strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
			// A backslash can continue the line, and two colons in a URL name a helper program.
			line.harmless = slices.Contains(harmlessGitKeys, line.key) && !containsAny(value, `\`, "::")
		}
		lines = append(lines, line)
	}
	return lines
}

// differsHarmlessly reports whether two versions of a config file differ only in harmless settings.
func differsHarmlessly(before, after []byte) bool {
	isHarmless := func(line gitConfigLine) bool { return line.harmless }
	return slices.Equal(slices.DeleteFunc(parseGitConfig(before), isHarmless), slices.DeleteFunc(parseGitConfig(after), isHarmless))
}

// harmlessPart returns a config file without its harmful lines. The config of a submodule may also name the submodule's
// working tree, if isWorktree accepts it.
func harmlessPart(data []byte, isWorktree func(value string) bool) (kept []byte) {
	for _, line := range parseGitConfig(data) {
		if line.harmless || line.key == "core.worktree" && !containsAny(line.value, `\`, `"`, "#", ";") && isWorktree(line.value) {
			kept = append(kept, line.text...)
		}
	}
	return kept
}
