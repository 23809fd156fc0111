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

// Installation lists the folders that the agent trusts and the programs that it runs.
type Installation struct {
	// Folders are the config and data folders. They need not exist.
	Folders []string
	// Files are other agents' files and folders that the agent obeys. They need not exist.
	Files []string
	// Commands are the programs that the config tells the agent to start, with their arguments.
	Commands [][]string
	// Scripts are the files and folders that hooks run. They need not exist.
	Scripts []string
}

// agentEntries are the files and folders that the agent keeps in its config and data folders.
var agentEntries = []string{"config.toml", "AGENTS.md", "skills", "prompts", "settings", "keys", "sessions", "connectors", "run", "catalogue.json", "checkpoints", "ephemeral", "libraries", "put-back"}

// AgentEntries names the files and folders that the agent keeps in its config and data folders.
func AgentEntries() []string { return slices.Clone(agentEntries) }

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

// Locate returns a copy of needs with the fields that depend on the machine filled in: Workspace, and the Guard of each
// edit. It caches nothing, since a command may have changed git's config or a link. environ is the environment of the
// agent's commands.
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

// guardSearch finds the innermost guarded file or folder that contains one target path. Its check methods each compare
// the target with some guarded paths, and record a match in found.
type guardSearch struct {
	workspace, home string
	environ         []string
	// ancestors is the target and each folder above it. infos describes those that exist.
	ancestors []string
	infos     []fs.FileInfo
	// found is the innermost guarded path among ancestors, or empty.
	found string
	// listing makes the search collect every guarded path in listed, and look for no target.
	listing bool
	listed  []string
}

func newGuardSearch(workspace string, environ []string, target string) *guardSearch {
	s := &guardSearch{workspace: workspace, environ: environ, ancestors: ancestorsOf(target)}
	home, _ := os.UserHomeDir() // with no home folder, there is nothing there to guard
	s.home = cmp.Or(s.getenv("HOME"), home)
	for _, name := range s.ancestors {
		info, _ := os.Stat(name) // nil where nothing exists yet
		s.infos = append(s.infos, info)
	}
	return s
}

// ancestorsOf returns a path and each folder above it, the innermost first.
func ancestorsOf(name string) []string {
	ancestors := []string{name}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		ancestors = append(ancestors, filepath.Dir(name))
	}
	return ancestors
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

// check treats name and everything below it as guarded, and reports whether that includes the target. Names are
// compared ignoring case. Existing files are also compared by identity, which catches hard links and any other spelling
// that the file system accepts.
func (s *guardSearch) check(name string) bool {
	name = resolveLinks(name)
	if s.listing {
		s.listed = append(s.listed, name)
		return false
	}
	info, _ := os.Stat(name) // SameFile is false for nil
	for i, candidate := range s.ancestors {
		if strings.EqualFold(candidate, name) || os.SameFile(info, s.infos[i]) {
			if len(candidate) > len(s.found) {
				s.found = candidate
			}
			return true
		}
	}
	return false
}

// checkFolder guards a folder and the targets of the links in it. If the folder contains the workspace or the home
// folder, it has other uses too, so only its known entries are guarded.
func (s *guardSearch) checkFolder(dir string, known ...string) {
	dir = resolveLinks(dir)
	if isWithin(dir, s.workspace) || isWithin(dir, resolveLinks(s.home)) {
		for _, name := range known {
			s.check(filepath.Join(dir, name))
		}
	} else if !s.check(dir) {
		s.checkEntries(dir)
	}
}

// checkEntries guards the targets of the links in a folder.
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
		s.checkFolder(dir, agentEntries...)
	}
	if own := filepath.Join(s.workspace, ".agent", "config.toml"); own != s.ancestors[0] { // guardedElement covers that path itself; this finds links to it
		s.check(own)
	}
	for _, script := range installation.Scripts {
		s.check(script)
	}
	for _, name := range installation.Files {
		if name != s.ancestors[0] || guardedElement(filepath.ToSlash(name)) == "" {
			s.check(name)
		}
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
			name = filepath.Join(dir, name)
			if !s.check(name) {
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
