package policy

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxConfigFiles bounds the includes that are followed from one config file.
const maxConfigFiles = 64

// gitDirEntries are the entries of a git directory that hold settings or programs.
var gitDirEntries = []string{"config", "config.worktree", "commondir", "hooks", "info", "modules"}

var hookNames = strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
	commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
	reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman post-index-change`)

// namesProgram matches the keys of git's config whose value is a command.
var namesProgram = lazyPattern(`^(alias|pager)\.|\.(askpass|clean|cmd|command|driver|editor|external|fsmonitor|helper|pager|process|program|smudge|sshcommand|textconv)$`)

// gitSetting is one entry of git's config.
type gitSetting struct{ key, value string }

// checkGit guards git's config files, hooks and configured programs: the user's, and
// those of each repository that holds the target or the workspace. A setting counts
// even if another overrides it, or if its include's condition does not hold today.
func (s *guardSearch) checkGit(ctx context.Context) {
	shared := s.userGitSettings(ctx)
	s.checkGitSettings(s.workspace, shared)
	if gitDir := s.getenv("GIT_DIR"); gitDir != "" {
		s.checkGitSettings(s.workspace, s.checkGitDir(ctx, absolute(s.workspace, gitDir)))
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.ancestors[1:], ancestorsOf(s.workspace))))) {
		if gitDir := gitDirOf(dir); gitDir != "" {
			s.checkGitSettings(dir, slices.Concat(shared, s.checkGitDir(ctx, gitDir)))
		}
	}
}

// gitDirOf returns the git directory of the working tree or the bare repository dir, or "".
func gitDirOf(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	if target, isPointer := strings.CutPrefix(firstLine(dotGit), "gitdir: "); isPointer {
		return absolute(dir, target)
	}
	if _, err := os.Lstat(dotGit); err == nil {
		return dotGit
	}
	if head := firstLine(filepath.Join(dir, "HEAD")); strings.HasPrefix(head, "ref:") || len(head) == 40 || len(head) == 64 {
		return dir
	}
	return ""
}

// firstLine returns a regular file's first line, or "" if there is no such file or it cannot be read.
func firstLine(name string) string {
	if !isRegular(name) {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	line, _, _ := strings.Cut(string(start), "\n")
	return strings.TrimSpace(line)
}

// checkGitDir guards a git directory and, for a linked worktree, the common directory too. It returns their settings.
func (s *guardSearch) checkGitDir(ctx context.Context, gitDir string) (settings []gitSetting) {
	dirs := []string{gitDir}
	if common := firstLine(filepath.Join(resolveLinks(gitDir), "commondir")); common != "" {
		dirs = append(dirs, absolute(gitDir, common))
	}
	for _, dir := range dirs {
		dir = resolveLinks(dir)
		if s.listing { // Sandboxed commands write to the rest of a git directory.
			s.check(filepath.Join(dir, "commondir"))
		} else {
			s.checkFolder(dir, gitDirEntries...)
		}
		s.checkFolder(filepath.Join(dir, "hooks"), hookNames...)
		settings = slices.Concat(settings, s.checkGitConfig(ctx, filepath.Join(dir, "config")), s.checkGitConfig(ctx, filepath.Join(dir, "config.worktree")))
	}
	return settings
}

// userGitSettings guards the config files that hold for every repository, and returns their settings.
func (s *guardSearch) userGitSettings(ctx context.Context) (settings []gitSetting) {
	files := []string{
		filepath.Join(s.home, ".gitconfig"), filepath.Join(s.xdgConfig(), "git", "config"), s.getenv("GIT_CONFIG_GLOBAL"),
		"/etc/gitconfig", s.getenv("GIT_CONFIG_SYSTEM"),
	}
	if git, err := exec.LookPath("git"); err == nil { // a git installed under a prefix has its system config there
		files = append(files, filepath.Join(git, "..", "..", "etc", "gitconfig"))
	}
	for _, file := range files {
		if file != "" {
			settings = append(settings, s.checkGitConfig(ctx, absolute(s.workspace, file))...)
		}
	}
	for i := 0; s.getenv("GIT_CONFIG_KEY_"+strconv.Itoa(i)) != ""; i++ {
		n := strconv.Itoa(i)
		settings = append(settings, gitSetting{strings.ToLower(s.getenv("GIT_CONFIG_KEY_" + n)), s.getenv("GIT_CONFIG_VALUE_" + n)})
	}
	return settings
}

// checkGitConfig guards a config file and those that it includes, and returns their settings.
func (s *guardSearch) checkGitConfig(ctx context.Context, file string) (settings []gitSetting) {
	files := []string{file}
	for i := 0; i < min(len(files), maxConfigFiles); i++ {
		s.check(files[i])
		dir, _ := filepath.Split(files[i])
		for _, setting := range readGitConfig(ctx, files[i]) {
			isInclude := setting.key == "include.path" || strings.HasPrefix(setting.key, "includeif.") && strings.HasSuffix(setting.key, ".path")
			if !isInclude {
				settings = append(settings, setting)
			} else if included := s.expand(dir, setting.value); setting.value != "" && !slices.Contains(files, included) {
				files = append(files, included)
			}
		}
	}
	return settings
}

// checkGitSettings guards the hooks and programs that the settings make git run in the working tree at top.
func (s *guardSearch) checkGitSettings(top string, settings []gitSetting) {
	for _, setting := range settings {
		switch {
		case setting.value == "":
		case setting.key == "core.hookspath":
			s.checkFolder(s.expand(top, setting.value), hookNames...)
		case setting.key == "init.templatedir":
			s.checkFolder(s.expand(top, setting.value), gitDirEntries...)
		case namesProgram(setting.key):
			s.checkCommand(top, strings.FieldsFunc(setting.value, func(r rune) bool { return strings.ContainsRune(blanks+`!"';&|`, r) }))
		}
	}
}

// readGitConfig has git parse one file. It runs outside any repository and with no
// other config, so that a fault elsewhere cannot hide this file's settings.
func readGitConfig(ctx context.Context, file string) (settings []gitSetting) {
	if !isRegular(file) {
		return nil
	}
	cmd := exec.CommandContext(ctx, "git", "config", "--file", file, "--no-includes", "--null", "--list")
	cmd.Env = []string{"GIT_DIR=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "PATH=" + os.Getenv("PATH")}
	output, _ := cmd.Output() // after a syntax error the earlier settings are still listed; with no git, no hook runs
	for entry := range strings.SplitSeq(string(output), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		settings = append(settings, gitSetting{key, value})
	}
	return settings
}
