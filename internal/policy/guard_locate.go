package policy

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Installation is what the agent itself trusts or runs.
type Installation struct {
	// Folders are the config and data folders. They need not exist.
	Folders []string
	// Commands are the programs that the config has it start, with their arguments.
	Commands [][]string
}

// ownEntries are what the agent keeps in its folders.
var ownEntries = []string{"config.toml", "AGENTS.md", "skills", "prompts", "settings", "keys", "sessions", "connectors", "run", "catalogue.json"}

// The start-up files of shells and logins, and the settings that name programs for
// ssh and for a cloud's sign-in: in the home folder, and in the XDG config folder.
var (
	zshFiles  = []string{".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"}
	homeFiles = []string{
		".profile", ".bashrc", ".bashrc.d", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".kshrc", ".cshrc", ".tcshrc",
		".login", ".xprofile", ".pam_environment", ".ssh", ".aws", "Library/LaunchAgents",
	}
	xdgFiles = []string{"fish", "environment.d", "autostart", "systemd", "gcloud"}
)

// Guarding returns a copy of p that guards the files of this installation too.
func (p *Policy) Guarding(installation Installation) *Policy {
	guarding := *p
	guarding.installation = installation
	return &guarding
}

// Locate returns the needs with what only the machine can tell: their Workspace, and
// the Guard of each edit. It looks anew at each call, since a command may have changed
// git's config or a link. environ is the environment of the agent's commands.
func (p *Policy) Locate(ctx context.Context, workspace string, environ []string, needs []Access) []Access {
	needs = slices.Clone(needs)
	for i := range needs {
		need := &needs[i]
		need.Workspace = filepath.ToSlash(workspace)
		// In .git the name alone decides, so that edit(.git/**) covers the hooks too.
		if need.Tool == edit && guardedElement(need.Subject) != ".git" {
			search := newGuardSearch(workspace, environ, filepath.Clean(absolute(workspace, need.Subject)))
			search.checkInstallation(p.installation)
			search.checkHome()
			search.checkGit(ctx)
			need.Guard = filepath.ToSlash(search.found)
		}
	}
	return needs
}

// guardSearch finds the innermost guarded file or folder that holds one target.
type guardSearch struct {
	workspace, home string
	environ         []string
	// lineage is the target and each folder above it, and infos describes those that exist.
	lineage []string
	infos   []fs.FileInfo
	// found is one of lineage, or empty.
	found string
}

func newGuardSearch(workspace string, environ []string, target string) *guardSearch {
	s := &guardSearch{workspace: workspace, environ: environ, lineage: lineageOf(target)}
	home, _ := os.UserHomeDir() // without one, there is nothing to guard in it
	s.home = cmp.Or(s.getenv("HOME"), home)
	for _, name := range s.lineage {
		info, _ := os.Stat(name) // nil where nothing exists yet
		s.infos = append(s.infos, info)
	}
	return s
}

// lineageOf returns a path and each folder above it, the innermost first.
func lineageOf(name string) []string {
	lineage := []string{name}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		lineage = append(lineage, filepath.Dir(name))
	}
	return lineage
}

func (s *guardSearch) getenv(name string) string {
	for _, variable := range slices.Backward(s.environ) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// expand makes a path from a setting absolute.
func (s *guardSearch) expand(dir, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return s.home + name[1:]
	}
	return absolute(dir, name)
}

func (s *guardSearch) xdgConfig() string {
	return cmp.Or(s.getenv("XDG_CONFIG_HOME"), filepath.Join(s.home, ".config"))
}

// check guards a path and all below it, and reports whether that covers the target.
// Names are compared in any case, and existing files by identity, which sees through
// hard links and the other spellings that a file system accepts.
func (s *guardSearch) check(name string) bool {
	name = resolveLinks(name)
	info, _ := os.Stat(name) // SameFile is false for nil
	for i, candidate := range s.lineage {
		if strings.EqualFold(candidate, name) || os.SameFile(info, s.infos[i]) {
			if len(candidate) > len(s.found) {
				s.found = candidate
			}
			return true
		}
	}
	return false
}

// checkFolder guards a folder, and wherever its entries lead. A folder that holds the
// workspace or the home folder has other uses, so there only the known entries count.
func (s *guardSearch) checkFolder(dir string, known ...string) {
	if dir = resolveLinks(dir); isWithin(dir, s.workspace) || isWithin(dir, resolveLinks(s.home)) {
		for _, name := range known {
			s.check(filepath.Join(dir, name))
		}
	} else if !s.check(dir) {
		s.checkEntries(dir)
	}
}

// checkEntries guards what the links in a folder lead to.
func (s *guardSearch) checkEntries(dir string) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed is guarded by its name alone
	for _, entry := range entries {
		s.check(filepath.Join(dir, entry.Name()))
	}
}

// checkCommand guards each word of a command that names a file, such as a script.
func (s *guardSearch) checkCommand(dir string, words []string) {
	for _, word := range words {
		if name := s.expand(dir, word); isRegular(name) {
			s.check(name)
		}
	}
}

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func (s *guardSearch) checkInstallation(installation Installation) {
	for _, dir := range installation.Folders {
		s.checkFolder(dir, ownEntries...)
	}
	if own := filepath.Join(s.workspace, ".agent", "config.toml"); own != s.lineage[0] { // which its name guards
		s.check(own)
	}
	programs := []string{"git", "bash", "sh"}
	for _, command := range installation.Commands {
		if len(command) > 0 {
			s.checkCommand(s.workspace, command)
			programs = append(programs, command[0])
		}
	}
	for _, program := range programs {
		if name, err := exec.LookPath(program); err == nil {
			s.check(absolute(s.workspace, name))
		}
	}
	s.checkVariables("AGENT_BIN")
}

func (s *guardSearch) checkHome() {
	checkEach := func(dir string, names []string) {
		for _, name := range names {
			if name = filepath.Join(dir, name); !s.check(name) {
				s.checkEntries(name)
			}
		}
	}
	checkEach(s.home, slices.Concat(homeFiles, zshFiles))
	checkEach(s.xdgConfig(), xdgFiles)
	if dir := s.getenv("ZDOTDIR"); dir != "" {
		checkEach(dir, zshFiles)
	}
	s.checkVariables("BASH_ENV", "ENV")
}

// checkVariables guards the files that environment variables name.
func (s *guardSearch) checkVariables(variables ...string) {
	for _, variable := range variables {
		if name := s.getenv(variable); strings.ContainsAny(name, `/\.`) { // ENV is often a word such as "test"
			s.check(s.expand(s.workspace, name))
		}
	}
}
