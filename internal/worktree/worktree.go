// Package worktree gives a session a git branch and a folder of its own, and cleans them up.
//
// The worktree NAME of a checkout is the folder worktrees/CHECKOUT-HASH/NAME in the data folder, on the
// branch agent-NAME. So the checkout's status stays clean, and a path alone tells whether a
// workspace is in a worktree. The checkout's path is recorded under settings/, where no tool can
// change it, because a session in a worktree takes its config and its trust from that checkout.
//
// Git's worktree commands fail when they run side by side, so each change holds a lock on the checkout's worktrees.
package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent/internal/config"
	"agent/internal/filelock"
	"agent/internal/project"
)

const (
	folderName   = "worktrees"
	branchPrefix = "agent-"
	// lockPatience is long, since the lock is held while a large repository is checked out.
	lockPatience = 10 * time.Minute
)

// Checkout is a git working tree of the user's, for which worktrees are made.
type Checkout struct {
	// Root is the top folder of the checkout.
	Root    string
	dataDir string
}

// Worktree is one of a checkout's worktrees. It need not exist.
type Worktree struct {
	Checkout
	Name string
}

// Place is a folder in a worktree.
type Place struct {
	Worktree
	// Subfolder is relative to the top of the worktree.
	Subfolder string
}

// CheckoutOf returns the checkout that holds dir or, if dir is in a worktree, the one that the worktree was made for.
// Outside a repository, its Root is dir.
func CheckoutOf(dataDir, dir string) Checkout {
	if place, found := Find(dataDir, dir); found {
		return place.Checkout
	}
	return Checkout{Root: project.Root(dir), dataDir: dataDir}
}

// Find returns the place of a resolved path, if that is in a worktree. The worktree may have been removed.
func Find(dataDir, dir string) (_ Place, found bool) {
	const separator = string(filepath.Separator)
	if !strings.Contains(dir, separator+folderName+separator) { // This spares most workspaces a look at the disk.
		return Place{}, false
	}
	rest, inside := strings.CutPrefix(dir, filepath.Join(resolved(dataDir), folderName)+separator)
	parts := strings.Split(rest, separator)
	if !inside || len(parts) < 2 {
		return Place{}, false
	}
	root, _ := os.ReadFile(recordOf(dataDir, parts[0])) // With no record, the key below differs.
	checkout := Checkout{Root: string(root), dataDir: dataDir}
	if checkout.key() != parts[0] {
		return Place{}, false
	}
	return Place{Worktree{checkout, parts[1]}, filepath.Join(parts[2:]...)}, true
}

// Origin returns the folder of the user's checkout that corresponds to dir, if dir is in a worktree and that
// checkout is still there. Otherwise it returns dir.
func Origin(dataDir, dir string) string {
	if place, found := Find(dataDir, dir); found && exists(place.Root) {
		return filepath.Join(place.Root, place.Subfolder)
	}
	return dir
}

// resolved returns a path without its links, if it exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// key names the checkout in the data folder.
func (c Checkout) key() string {
	sum := sha256.Sum256([]byte(c.Root))
	return fmt.Sprintf("%.32s-%x", strings.Trim(filepath.Base(c.Root), `./\`), sum[:6])
}

func recordOf(dataDir, key string) string {
	return filepath.Join(dataDir, "settings", "checkouts", key)
}

// Folder holds the checkout's worktrees.
func (c Checkout) Folder() string { return filepath.Join(resolved(c.dataDir), folderName, c.key()) }

// HasHadWorktrees reports whether a worktree was ever made for the checkout. It does not start git.
func (c Checkout) HasHadWorktrees() bool { return exists(recordOf(c.dataDir, c.key())) }

// lock records the checkout, and keeps others from changing its worktrees until unlock is called.
func (c Checkout) lock(ctx context.Context) (unlock func(), err error) {
	record := recordOf(c.dataDir, c.key())
	unlock, err = filelock.Wait(ctx, record+".lock", filelock.Exclusive, lockPatience)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, errors.New("another agent process is changing this repository's worktrees: try again when it has finished")
	} else if err != nil || exists(record) {
		return unlock, err
	}
	if err := config.Save(record, c.Root); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Dir is the top folder of the worktree.
func (w Worktree) Dir() string { return filepath.Join(w.Folder(), w.Name) }

// Branch is the branch that is made with the worktree.
func (w Worktree) Branch() string { return branchPrefix + w.Name }

// Exists reports whether the worktree's folder is there.
func (w Worktree) Exists() bool { return exists(w.Dir()) }

// Workspace is the folder's path.
func (p Place) Workspace() string { return filepath.Join(p.Dir(), p.Subfolder) }
