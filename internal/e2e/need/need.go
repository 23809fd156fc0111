// Package need finds what a test needs from outside the repository. Where that
// is missing the test skips and says why, but with CI=true it fails, so that a
// green run there has left nothing out.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// start is read before any test can change folder.
var start, _ = os.Getwd()

// Program returns the path of the first of names that is on PATH.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, strings.Join(names, " or ")+" on PATH")
	return ""
}

// Shared returns the absolute path of rel, a slash-separated path in the folder
// "shared" beside the repository.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(repository(), "..", "shared", filepath.FromSlash(rel))
	if !exists(path) {
		missing(t, path)
	}
	return path
}

// NodeModule returns the absolute path of rel, a slash-separated path in
// .ci/node_modules.
func NodeModule(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(repository(), ".ci", "node_modules", filepath.FromSlash(rel))
	if !exists(path) {
		missing(t, rel+" (run `npm ci` in .ci)")
	}
	return path
}

func repository() string {
	root := start
	for !exists(filepath.Join(root, "go.mod")) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	return root
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s, and CI=true forbids skipping it", what)
	}
	t.Skipf("this test needs %s", what)
}
