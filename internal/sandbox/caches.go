package sandbox

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// buildCacheVariables name the folders that toolchains write to even when they only check code. For a read-only command
// they point into the temporary folder.
var buildCacheVariables = []string{
	"GOCACHE", "GOLANGCI_LINT_CACHE", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "CARGO_TARGET_DIR",
}

// A cache is a folder or file that a toolchain writes to in ordinary work.
type cache struct {
	path   string
	isFile bool
	// create says that the toolchain seems to be installed, so the cache is worth creating.
	create bool
}

// toolCaches returns the caches of the common toolchains, where the environment and their config files put them. It
// leaves out the folders of installed programs and of settings, which lie beside some of them.
func toolCaches(env environ, home string) (caches []cache) {
	add := func(create bool, dir string, names ...string) {
		if len(names) == 0 {
			names = []string{"."}
		}
		for _, name := range names {
			caches = append(caches, cache{path: filepath.Join(dir, name), create: create})
		}
	}
	has := func(programs ...string) bool {
		return slices.ContainsFunc(filepath.SplitList(env.get("PATH")), func(dir string) bool {
			return slices.ContainsFunc(programs, func(program string) bool { return exists(filepath.Join(dir, program)) })
		})
	}
	xdgCache := env.path(filepath.Join(home, ".cache"), "XDG_CACHE_HOME")
	userCache, userConfig := xdgCache, env.path(filepath.Join(home, ".config"), "XDG_CONFIG_HOME")
	userData := env.path(filepath.Join(home, ".local", "share"), "XDG_DATA_HOME")
	if runtime.GOOS == "darwin" {
		userData = filepath.Join(home, "Library")
		userCache, userConfig = filepath.Join(userData, "Caches"), filepath.Join(userData, "Application Support")
	}

	// A variable that is set wins over the file that `go env -w` writes.
	goEnv := append(readSettings(env.path(filepath.Join(userConfig, "go", "env"), "GOENV"), home), slices.DeleteFunc(slices.Clone(env), isUnset)...)
	firstGoPath, _, _ := strings.Cut(goEnv.get("GOPATH"), string(filepath.ListSeparator))
	goPath := environ{"GOPATH=" + firstGoPath}.path(filepath.Join(home, "go"), "GOPATH")
	hasGo := has("go")
	add(hasGo, goEnv.path(filepath.Join(userCache, "go-build"), "GOCACHE"))
	add(hasGo, goEnv.path(filepath.Join(goPath, "pkg", "mod"), "GOMODCACHE"))
	add(hasGo, goPath, "pkg/sumdb")
	add(has("golangci-lint"), env.path(filepath.Join(userCache, "golangci-lint"), "GOLANGCI_LINT_CACHE"))

	npmrc := readSettings(npmrcPath(env, home), home)
	hasNode := has("node", "npm")
	add(hasNode, env.path(npmrc.path(filepath.Join(home, ".npm"), "cache"), "npm_config_cache", "NPM_CONFIG_CACHE"))
	add(hasNode, userCache, "node-gyp")
	add(hasNode, env.path(filepath.Join(xdgCache, "node", "corepack"), "COREPACK_HOME"))
	bun := env.path(filepath.Join(home, ".bun"), "BUN_INSTALL")
	add(has("bun"), env.path(filepath.Join(bun, "install", "cache"), "BUN_INSTALL_CACHE_DIR"))
	add(has("deno"), env.path(filepath.Join(userCache, "deno"), "DENO_DIR"))
	hasPnpm, hasYarn := has("pnpm"), has("yarn")
	store := filepath.Join(env.path(filepath.Join(userData, "pnpm"), "PNPM_HOME"), "store")
	add(hasPnpm, env.path(npmrc.path(store, "store-dir"), "npm_config_store_dir", "pnpm_config_store_dir"))
	add(hasPnpm, userCache, "pnpm")
	add(hasYarn, env.path(filepath.Join(userCache, "yarn"), "YARN_CACHE_FOLDER"))
	add(hasYarn, env.path(filepath.Join(home, ".yarn", "berry"), "YARN_GLOBAL_FOLDER"))

	// pip and uv often live in a virtual environment, where the PATH does not show them.
	hasPython := has("python3", "python", "uv")
	add(hasPython, env.path(filepath.Join(userCache, "pip"), "PIP_CACHE_DIR"))
	add(hasPython, env.path(filepath.Join(xdgCache, "uv"), "UV_CACHE_DIR"))
	add(has("poetry"), env.path(filepath.Join(userCache, "pypoetry"), "POETRY_CACHE_DIR"))

	// Some systems put ccache in front of every compiler, and it fails if it cannot write.
	add(has("ccache"), env.path(filepath.Join(userCache, "ccache"), "CCACHE_DIR"))

	cargo, hasCargo := env.path(filepath.Join(home, ".cargo"), "CARGO_HOME"), has("cargo")
	add(hasCargo, cargo, "registry", "git")
	for _, name := range []string{".package-cache", ".package-cache-mutate", ".global-cache"} {
		caches = append(caches, cache{path: filepath.Join(cargo, name), isFile: true, create: hasCargo})
	}
	if target := env.path("", "CARGO_TARGET_DIR"); target != "" {
		add(hasCargo, target)
	}

	// Maven and Gradle are often started by a script in the project, so Java stands for both.
	hasJava := has("java") || env.get("JAVA_HOME") != ""
	add(hasJava, env.path(filepath.Join(home, ".m2"), "MAVEN_USER_HOME"), "repository", "wrapper")
	gradle := env.path(filepath.Join(home, ".gradle"), "GRADLE_USER_HOME")
	add(has("gradle") || exists(gradle), gradle, "caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp")
	return caches
}

func isUnset(variable string) bool { return strings.HasSuffix(variable, "=") }

func npmrcPath(env environ, home string) string {
	return env.path(filepath.Join(home, ".npmrc"), "npm_config_userconfig", "NPM_CONFIG_USERCONFIG")
}

// readSettings reads a file of NAME=VALUE lines, in which a value may start with a tilde for the home folder.
func readSettings(path, home string) (settings environ) {
	for line := range strings.Lines(string(readSmallFile(path))) {
		name, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		if rest, found := strings.CutPrefix(value, "~/"); found {
			value = filepath.Join(home, rest)
		}
		settings = append(settings, strings.TrimSpace(name)+"="+value)
	}
	return settings
}
