package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The places where common programs keep credentials: in the home folder, in the XDG config and data folders, and where
// a variable says.
var (
	homeCredentials = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .git-credential-cache .pypirc
		.gem/credentials .pgpass .my.cnf .s3cfg .boto .vault-token .terraform.d/credentials.tfrc.json .password-store .env .Xauthority
		.bash_history .zsh_history .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
		.cache/huggingface/token .mozilla .thunderbird .pki Library/Keychains Library/Cookies`)
	configCredentials = strings.Fields(`gh hub glab-cli gcloud doctl op rclone sops git/credentials containers/auth.json
		github-copilot google-chrome chromium BraveSoftware microsoft-edge`)
	dataCredentials     = strings.Fields(`keyrings kwalletd opencode/auth.json uv/credentials fish/fish_history`)
	credentialVariables = strings.Fields(`AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
		CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC PGPASSFILE XAUTHORITY`)
)

// Credentials returns the absolute paths of the well-known files and folders that hold the credentials of the user with
// that environment. Most of them do not exist.
func Credentials(variables []string) (paths []string) {
	env := environ(variables)
	home := env.home()
	config := env.path(filepath.Join(home, ".config"), "XDG_CONFIG_HOME")
	add := func(dir string, names ...string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	add(home, homeCredentials...)
	add(config, configCredentials...)
	add(env.path(filepath.Join(home, ".local", "share"), "XDG_DATA_HOME"), dataCredentials...)
	add(env.path(filepath.Join(home, ".cargo"), "CARGO_HOME"), "credentials", "credentials.toml")
	for _, name := range credentialVariables {
		for _, path := range filepath.SplitList(env.get(name)) {
			// Some people set such a variable to the null device, or to a folder that has other uses.
			if filepath.IsAbs(path) && path != os.DevNull && !isWithin(filepath.Clean(path), home) {
				paths = append(paths, path)
			}
		}
	}
	// These files name a registry, which ordinary work needs. They are hidden only if they hold a secret too.
	for _, path := range []string{
		npmrcPath(env, home), filepath.Join(home, ".yarnrc"), filepath.Join(home, ".yarnrc.yml"), filepath.Join(home, ".m2", "settings.xml"),
		filepath.Join(env.path(filepath.Join(home, ".gradle"), "GRADLE_USER_HOME"), "gradle.properties"),
		filepath.Join(config, "pip", "pip.conf"), filepath.Join(home, ".pip", "pip.conf"), filepath.Join(config, "uv", "uv.toml"),
	} {
		if slices.ContainsFunc(strings.Split(string(readSmallFile(path)), "\n"), holdsCredential) {
			paths = append(paths, path)
		}
	}
	return paths
}

// holdsCredential reports whether a line of a package manager's settings has a password, a token or a URL with either.
func holdsCredential(line string) bool {
	line = strings.ToLower(line)
	_, address, _ := strings.Cut(line, "://")
	authority, _, _ := strings.Cut(address, "/")
	return strings.Contains(authority, "@") || strings.HasPrefix(line, "key=") ||
		containsAny(line, "_auth", "authident", "token", "password", "passphrase", "secret", "apikey")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// copyNpmrc copies the user's .npmrc into dir without the lines that hold credentials, and returns the copy's path. It
// returns "" if there are no such lines.
func copyNpmrc(env environ, home, dir string) string {
	lines := strings.Split(string(readSmallFile(npmrcPath(env, home))), "\n")
	if !slices.ContainsFunc(lines, holdsCredential) {
		return ""
	}
	path := filepath.Join(dir, ".npmrc")
	if os.WriteFile(path, []byte(strings.Join(slices.DeleteFunc(lines, holdsCredential), "\n")), 0o600) != nil {
		return ""
	}
	return path
}
