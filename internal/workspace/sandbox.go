package workspace

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"agent/internal/httpapi"
	"agent/internal/policy"
	"agent/internal/sandbox"
	"agent/internal/worktree"
)

// putBackFolder receives what the sandbox removes from protected paths. It lies in a session's folder of saved
// output or, for a command that has no session, in the data folder.
const putBackFolder = "put-back"

// sandboxOptions describes the sandbox of the session that saves its output in outputDir, and takes deliveries with
// that handler. Both are zero for a command that has no session.
//
// Only the rules of the config and the command line count. So allowing the model to read one .env file in an
// approval does not show that file to every command.
func (w *Workspace) sandboxOptions(outputDir string, deliveries http.Handler) sandbox.Options {
	rules, environ := w.base.Policy, w.base.Environ
	options := sandbox.Options{
		Workspace: w.Dir, Writable: w.writableFolders(), Environ: environ,
		Hidden:    append(w.ownPaths(), w.Config.Private()...),
		Denied:    rules.Hidden(w.Dir),
		Readable:  []string{filepath.Join(w.Config.Dir(), "skills")},
		Protected: func() []string { return rules.Protected(context.Background(), w.Dir, environ) },
		Hides:     func(path string) bool { return rules.Hides(w.Dir, path) },
		Protects:  func(path string) bool { return rules.Protects(w.Dir, path) },
		Handler:   deliveries, Forbidden: w.isCompanionPort,
		KeepDir: filepath.Join(w.Config.DataDir, putBackFolder),
	}
	// `git worktree prune` would take a worktree that it cannot see for a deleted one.
	options.Readable = append(options.Readable, worktree.CheckoutOf(w.Config.DataDir, w.Dir).Folder())
	if binary, err := os.Executable(); err == nil {
		options.Readable = append(options.Readable, binary)
	}
	if outputDir != "" {
		options.Readable, options.KeepDir = append(options.Readable, outputDir), filepath.Join(outputDir, putBackFolder)
	}
	return options
}

// writableFolders returns the folders besides the workspace that the user lets commands change.
func (w *Workspace) writableFolders() []string {
	return slices.Concat(w.addedFolders(), w.Config.Writable(w.Dir))
}

// isCompanionPort reports whether the companion has a port, or is configured to take it.
func (w *Workspace) isCompanionPort(port int) bool {
	return port == w.Config.Companion.Port || w.companionAddress != nil && w.companionAddress() == httpapi.Loopback(port)
}

// ownPaths returns the agent's config and data folders. A folder that holds the workspace or the home folder has
// other uses too, so only the agent's entries in it are returned.
func (w *Workspace) ownPaths() (paths []string) {
	home := Env(w.Environ).Get("HOME")
	for _, folder := range w.Config.Folders() {
		if !contains(folder, w.Dir) && !contains(folder, home) {
			paths = append(paths, folder)
			continue
		}
		for _, name := range policy.AgentEntries() {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// contains reports whether path is folder or lies inside it. The folder must exist. A path that does not, such as
// that of a removed worktree, must be resolved.
func contains(folder, path string) bool {
	folder, folderErr := filepath.EvalSymlinks(folder)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	relative, err := filepath.Rel(folder, path)
	return folderErr == nil && err == nil && filepath.IsLocal(relative)
}
