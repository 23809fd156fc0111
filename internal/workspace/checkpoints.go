package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agent/internal/checkpoint"
	"agent/internal/policy"
	"agent/internal/sandbox"
)

// Checkpoints opens the checkpoint stores in a Workspace's data folder. Besides its own, it opens those of
// other folders, since a session can be read, and recovered after a crash, from anywhere.
type Checkpoints struct {
	workspace *Workspace
	env       Env
	// stores caches a *checkpoint.Store for each folder.
	stores sync.Map
}

// Of returns the folder and the store of the workspace that a session has recorded.
// All demos share one store, so that a demo's changes can be reviewed after its folder is deleted.
func (c *Checkpoints) Of(recorded string) (dir string, states *checkpoint.Store) {
	w := c.workspace
	dir = recorded
	name := ""
	if recorded == demoStore {
		dir, name = filepath.Join(c.dir(), "ended-demo"), demoStore // This folder never exists.
	}
	if recorded == w.Store.Workspace() {
		dir = w.Dir
	}
	if !filepath.IsAbs(dir) {
		return dir, nil
	}
	cached, found := c.stores.Load(dir)
	if !found {
		secrets := sync.OnceValue(func() secretFiles { return c.secretFilesOf(dir) })
		cached, _ = c.stores.LoadOrStore(dir, checkpoint.Open(checkpoint.Options{
			Dir: c.dir(), Workspace: dir, Name: name, Own: w.ownPaths(), HoldsSecret: w.Store.HoldsKey,
			Secret:      func(path string) bool { return secrets().include(path) },
			SecretRules: func() string { return w.version + secrets().describe() },
		}))
	}
	return dir, cached.(*checkpoint.Store)
}

// Release deletes the states that only this session holds.
func (c *Checkpoints) Release(sessionID string) error { return checkpoint.Release(c.dir(), sessionID) }

func (c *Checkpoints) dir() string { return filepath.Join(c.workspace.storageDir(), "checkpoints") }

// secretFiles are the files of a folder that must not be recorded.
type secretFiles struct {
	dir   string
	rules *policy.Policy
	// credentials are the well-known ones in dir, which may be the home folder. elsewhere has the others.
	credentials, elsewhere []string
}

func (s secretFiles) include(path string) bool {
	credentials := s.credentials
	if !isAtOrBelow(path, s.dir) {
		credentials = s.elsewhere
	}
	return s.rules.Hides(s.dir, path) || slices.ContainsFunc(credentials, func(secret string) bool { return isAtOrBelow(path, secret) })
}

// describe returns the settings that decide which files are secret.
func (s secretFiles) describe() string {
	_, deny := s.rules.Rules()
	home, _ := os.UserHomeDir() // A rule may begin with "~".
	return fmt.Sprintf("%q %q %q", deny, home, s.credentials)
}

func (c *Checkpoints) secretFilesOf(dir string) secretFiles {
	var credentials, elsewhere []string
	for _, path := range sandbox.Credentials(c.workspace.Environ) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if isAtOrBelow(path, dir) {
			credentials = append(credentials, path)
		} else {
			elsewhere = append(elsewhere, path)
		}
	}
	return secretFiles{dir, c.secretRules(dir), credentials, elsewhere}
}

// isAtOrBelow compares two clean, absolute paths by their text alone.
func isAtOrBelow(path, folder string) bool {
	const separator = string(filepath.Separator)
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return found && (rest == "" || strings.HasPrefix(rest, separator))
}

// secretRules returns the rules that decide which of a folder's files are secret. They lack
// the allow rules, since leave to read a .env file is no leave to keep a copy of it.
func (c *Checkpoints) secretRules(dir string) *policy.Policy {
	own := c.workspace.base.Policy
	_, deny := own.Rules()
	if dir != c.workspace.Dir {
		if other, err := LoadConfig(dir, c.env); err == nil {
			deny = slices.Concat(deny, other.Permissions.Deny)
		}
	}
	rules, err := policy.New(nil, deny)
	if err != nil { // This cannot happen, since the rules have been parsed before.
		return own
	}
	return rules
}
