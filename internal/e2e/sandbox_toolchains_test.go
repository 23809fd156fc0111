//go:build linux

package e2e

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agent/internal/e2e/need"
)

// These tests run the real tools in the sandbox, with no config, against registries that they serve themselves.

func zipOf(t *testing.T, files map[string]string) string {
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		file, err := writer.Create(name)
		check(t, err)
		fmt.Fprint(file, content)
	}
	check(t, writer.Close())
	return archive.String()
}

func tarballOf(t *testing.T, files map[string]string) string {
	var archive strings.Builder
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for name, content := range files {
		check(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		fmt.Fprint(writer, content)
	}
	check(t, cmp.Or(writer.Close(), compressor.Close()))
	return archive.String()
}

func (w *world) homeHas(name string) {
	w.t.Helper()
	_, err := os.Stat(filepath.Join(w.home, name))
	check(w.t, err)
}

// warmGoCache compiles what the tests' Go programs need of the standard library, and returns the real build cache.
// That can take minutes, since what has been built with other flags is of no use. So it is done outside any timeout.
var warmGoCache = sync.OnceValues(func() (string, error) {
	output, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return "", err
	}
	cache := strings.TrimSpace(string(output))
	build := exec.Command("go", "build", "net", "testing", "testing/internal/testdeps")
	build.Dir = "/"
	build.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "GOCACHE=" + cache, "GOENV=off", "GOTOOLCHAIN=local"}
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return cache, nil
})

// UseWarmGoCache spares the world's go command from compiling the standard library.
func (w *world) UseWarmGoCache() {
	w.t.Helper()
	cache, err := warmGoCache()
	check(w.t, err)
	w.Setenv("GOCACHE="+cache, "GOTOOLCHAIN=local")
}

const listeningGoTest = `package main

import (
	"net"
	"testing"
)

func TestListens(t *testing.T) {
	t.TempDir()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
}
`

func TestGoBuildsAndTestsInTheSandbox(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		w.UseWarmGoCache()
		const module = "module example.test/greet\n"
		registry, allow := serveFiles(t, map[string]string{
			"/example.test/greet/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
			"/example.test/greet/@v/v1.0.0.mod":  module,
			"/example.test/greet/@v/v1.0.0.zip": zipOf(t, map[string]string{
				"example.test/greet@v1.0.0/go.mod": module, "example.test/greet@v1.0.0/greet.go": "package greet\nconst Word = \"from the registry\"\n",
			}),
		})
		w.env = append(w.env, "GOPROXY="+registry, "GOSUMDB=off", "GOFLAGS=-mod=mod -modcacherw")
		w.Write("go.mod", []byte("module app\ngo 1.21\nrequire example.test/greet v1.0.0\n"))
		w.Write("main.go", []byte("package main\nimport \"example.test/greet\"\nfunc main() { println(greet.Word) }\n"))
		w.Write("main_test.go", []byte(listeningGoTest))
		mentions(t, w.SucceedsInAuto("go build && ./app && go test -vet=off", allow), "from the registry", "PASS")
		w.homeHas("go/pkg/mod/example.test/greet@v1.0.0/greet.go")
	})
}

func TestNpmInstallsAndTestsInTheSandbox(t *testing.T) {
	need.Program(t, "npm")
	underEachMechanism(t, func(t *testing.T, w *world) {
		tarballs, allowTarballs := serveFiles(t, map[string]string{"/greet.tgz": tarballOf(t, map[string]string{
			"package/package.json": `{"name":"greet","version":"1.0.0"}`, "package/index.js": `console.log("from the registry")`,
		})})
		registry, allow := serveFiles(t, map[string]string{
			"/greet": `{"name":"greet","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"greet","version":"1.0.0","dist":{"tarball":"` + tarballs + `/greet.tgz"}}}}`,
		})
		w.env = append(w.env, "npm_config_registry="+registry)
		w.Write("package.json", []byte(`{"dependencies":{"greet":"1.0.0"},"scripts":{"test":"node -e \"require('greet')\""}}`))
		mentions(t, w.SucceedsInAuto("npm install && npm test", allow, allowTarballs), "from the registry")
		w.homeHas(".npm/_cacache")
	})
}

func TestPipInstallsIntoAVirtualEnvironmentInTheSandbox(t *testing.T) {
	need.Program(t, "python3")
	underEachMechanism(t, func(t *testing.T, w *world) {
		const wheel = "/greet-1.0-py3-none-any.whl"
		registry, allow := serveFiles(t, map[string]string{
			"/simple/greet/": `<!DOCTYPE html><html><body><a href="` + wheel + `">greet</a></body></html>`,
			wheel: zipOf(t, map[string]string{
				"greet.py":                     `print("from the registry")`,
				"greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
				"greet-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
				"greet-1.0.dist-info/RECORD":   "",
			}),
		})
		// A system's own pip.conf may name other indexes.
		w.env = append(w.env, "PIP_INDEX_URL="+registry+"/simple/", "PIP_CONFIG_FILE="+os.DevNull)
		output := w.SucceedsInAuto("python3 -m venv .venv && .venv/bin/pip install greet && .venv/bin/python -c 'import greet'", allow)
		mentions(t, output, "from the registry")
		omits(t, output, "cache has been disabled")
	})
}

func TestCargoBuildsInTheSandbox(t *testing.T) {
	if exec.Command("cargo", "--version").Run() != nil {
		t.Skip("this test needs cargo")
	}
	underEachMechanism(t, func(t *testing.T, w *world) {
		crate := tarballOf(t, map[string]string{
			"greet-1.0.0/Cargo.toml": "[package]\nname = \"greet\"\nversion = \"1.0.0\"\n", "greet-1.0.0/src/lib.rs": `pub const WORD: &str = "from the registry";`,
		})
		crates, allowCrates := serveFiles(t, map[string]string{"/greet/1.0.0/download": crate})
		index, allow := serveFiles(t, map[string]string{
			"/config.json": `{"dl":"` + crates + `"}`,
			"/gr/ee/greet": fmt.Sprintf(`{"name":"greet","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
		})
		w.env = append(w.env, "CARGO_REGISTRIES_OWN_INDEX=sparse+"+index+"/", "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"))
		w.Write("Cargo.toml", []byte("[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\ngreet = { version = \"1\", registry = \"own\" }\n"))
		w.Write("src/main.rs", []byte(`fn main() { println!("{}", greet::WORD) }`))
		mentions(t, w.SucceedsInAuto("cargo run", allow, allowCrates), "from the registry")
		w.homeHas(".cargo/registry/cache")
	})
}

func TestGitCommitsInTheSandbox(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		const commit = `name=$(mktemp) && echo "$PWD" >"$name" && cp "$name" b.txt && git add . && git commit -qm "Add a file" && git log --format=%s -2`
		check(t, os.WriteFile(w.home+"/.gitconfig", []byte("[user]\nname = Test\nemail = test@example.com\n"), 0o644))
		w.commitAFile()
		equal(t, "the log", w.SucceedsInAuto(commit), "Add a file\nAdd the first file\n")

		linked := filepath.Join(t.TempDir(), "linked")
		w.Git("worktree", "add", linked)
		w.dir = linked
		equal(t, "the linked worktree's log", w.SucceedsInAuto(commit), "Add a file\nAdd a file\n")
	})
}
