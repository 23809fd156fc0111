package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Variable names the environment variable that chooses the browser. Its value is a program, or "none".
const Variable = "AGENT_BROWSER"

// Browser is an installed Chrome, Chromium or Edge.
type Browser struct {
	// Path is the absolute path of its program.
	Path string
	// environ is the part of the user's environment that the program gets.
	environ []string
}

// programNames are the browsers' names on the PATH, in the order of preference.
var programNames = []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "microsoft-edge-stable", "chrome", "msedge"}

// passedVariables are those that a browser needs to start and to find its fonts. Those that lead to the user's
// desktop, keyring or proxy are left out.
var passedVariables = []string{
	"HOME", "USER", "LANG", "LANGUAGE", "LC_ALL", "TZ", "FONTCONFIG_FILE", "FONTCONFIG_PATH", "XDG_DATA_DIRS", "CHROME_DEVEL_SANDBOX",
	"SystemRoot", "SystemDrive", "ProgramFiles", "ProgramData", "LocalAppData", "AppData", "UserProfile",
}

// Find looks for a browser on the PATH, and then where installers put one. It starts nothing. It passes over
// every program in the untrusted folders, which are absolute and have their links resolved.
func Find(getenv func(name string) string, untrusted []string) (*Browser, error) {
	folders := slices.DeleteFunc(filepath.SplitList(getenv("PATH")), func(folder string) bool { return !isTrusted(folder, untrusted) })
	names, places := programNames, usualPlaces(runtime.GOOS, getenv)
	missing := errors.New("no Chrome, Chromium or Edge is installed; install one, or set " + Variable + " to its program")
	switch chosen := getenv(Variable); {
	case strings.EqualFold(chosen, "none"):
		return nil, errors.New(Variable + " is none")
	case chosen != "":
		names, places = nil, []string{chosen}
		if filepath.Base(chosen) == chosen {
			names, places = places, nil
		}
		missing = fmt.Errorf("%s is %q, which is not a program outside the workspace; give an absolute path, or a name on the PATH", Variable, chosen)
	}

	var candidates []string
	for _, folder := range folders {
		for _, name := range names {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, candidate := range append(candidates, places...) {
		if path, err := exec.LookPath(candidate); err == nil && isTrusted(path, untrusted) {
			return &Browser{Path: path, environ: passedEnviron(getenv, folders)}, nil
		}
	}
	return nil, missing
}

// passedEnviron has only trusted folders on its PATH, since a browser is often a script that runs other programs.
func passedEnviron(getenv func(string) string, folders []string) (environ []string) {
	if len(folders) > 0 {
		environ = append(environ, "PATH="+strings.Join(folders, string(os.PathListSeparator)))
	}
	for _, name := range passedVariables {
		if value := getenv(name); value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// isTrusted reports whether path is absolute, exists, and lies outside the untrusted folders: as it is written,
// with the links to its folder resolved, and with all links resolved.
func isTrusted(path string, untrusted []string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	resolved, err := filepath.EvalSymlinks(path)
	parent, parentErr := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && parentErr == nil && !slices.ContainsFunc(untrusted, func(folder string) bool {
		return contains(folder, path) || contains(folder, parent) || contains(folder, resolved)
	})
}

func contains(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// usualPlaces returns where a system's installers put the browsers.
func usualPlaces(system string, getenv func(string) string) (paths []string) {
	switch system {
	case "darwin":
		for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
			program := filepath.Join("/Applications", name+".app", "Contents", "MacOS", name)
			paths = append(paths, program, filepath.Join(getenv("HOME"), program))
		}
	case "windows":
		for _, program := range []string{`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				paths = append(paths, filepath.Join(getenv(variable), program))
			}
		}
	default:
		paths = []string{"/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium"}
	}
	return paths
}
