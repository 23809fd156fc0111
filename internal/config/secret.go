package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agent/internal/keychain"
)

const (
	// markerSuffix ends the name of the file that says that a secret is in the keychain.
	markerSuffix = ".keychain"
	// keychainRetry is how long a refusal of the keychain is remembered, so that it does not prompt over and over.
	keychainRetry = 15 * time.Second
)

// InKeychain is the place of a secret that the system's keychain holds.
const InKeychain = "the system's keychain"

// Secret is a stored key or sign-in, which need not exist. It is in a file that only the user can read, or in the
// keychain. In that case a marker lies beside the file's place, and the keychain is asked only if the marker is
// there. A marker holds a random text that changes with each write, so other processes know when to read again.
// If there is both a file and a marker, the file is the newer.
type Secret struct {
	path  string
	vault *vault
}

// vault is the keychain, with its latest answer for each secret's path.
type vault struct {
	keychain *keychain.Keychain
	mu       sync.Mutex
	answers  map[string]keychainAnswer
}

func newVault(getenv func(string) string) *vault {
	return &vault{keychain: keychain.New(getenv), answers: map[string]keychainAnswer{}}
}

type keychainAnswer struct {
	marker, text string
	err          error
	time         time.Time
}

// Place says where a secret was stored.
type Place struct {
	// Name is InKeychain or a file's path.
	Name string
	// Refusal says why a keychain that is there did not take the secret.
	Refusal error
}

func (c *Config) secret(path string) *Secret { return &Secret{path: path, vault: c.vault} }

// SignIn returns the stored sign-in of an MCP server. It belongs to the server's name and its whole URL, so a
// server of the same name at another address has another one.
func (c *Config) SignIn(server MCPServer) *Secret {
	return c.secret(filepath.Join(c.keyFolder(), "mcp", digest(server.Name + " " + server.URL)[:32]+".json"))
}

// account names the secret in the keychain. The name depends on the folder, so two data folders share no entry.
func (s *Secret) account() string {
	dir := filepath.Dir(s.path)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Base(s.path) + "@" + digest(dir)[:16]
}

// LockFile is the path of a file that processes can lock, to take turns at changing the secret.
func (s *Secret) LockFile() string { return s.path + ".lock" }

// Version returns a text that changes whenever the secret does, and is empty if there is no secret.
// It does not ask the keychain.
func (s *Secret) Version() string {
	text, _ := readFile(s.path)
	marker, _ := readFile(s.path + markerSuffix)
	if text+marker == "" {
		return ""
	}
	return digest(text + marker)
}

// Read returns the secret and the name of its place. Both are empty if there is no secret.
func (s *Secret) Read() (text, place string, err error) { return s.read(true) }

// read asks the keychain again after a refusal only if retry is set.
func (s *Secret) read(retry bool) (text, place string, err error) {
	text, err = readFile(s.path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(text), s.path, err
	}
	marker, _ := readFile(s.path + markerSuffix)
	if marker == "" {
		return "", "", nil
	}
	v := s.vault
	v.mu.Lock()
	defer v.mu.Unlock()
	answer := v.answers[s.path]
	if answer.marker != marker || answer.err != nil && retry && time.Since(answer.time) > keychainRetry {
		answer.text, answer.err = v.keychain.Get(s.account())
		answer.marker, answer.time = marker, time.Now()
		v.answers[s.path] = answer
	}
	return answer.text, InKeychain, answer.err
}

// Write stores the secret in the keychain or, if that fails, in its file.
func (s *Secret) Write(text string) (Place, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil { // account needs the folder.
		return Place{}, fmt.Errorf("cannot save %s: %w", s.path, withoutPath(err))
	}
	refusal := s.vault.keychain.Set(s.account(), text)
	if refusal != nil {
		if errors.Is(refusal, keychain.ErrAbsent) {
			refusal = nil
		}
		return Place{Name: s.path, Refusal: refusal}, Save(s.path, text+"\n")
	}
	if err := Save(s.path+markerSuffix, rand.Text()+"\n"); err != nil {
		return Place{}, err
	}
	_, err := remove(s.path)
	return Place{Name: InKeychain}, err
}

// Remove deletes the secret, and reports whether there was one. The secret is no longer used even if the keychain
// cannot be made to delete its entry, which the error then says.
func (s *Secret) Remove() (existed bool, err error) {
	inFile, fileErr := remove(s.path)
	marked, markerErr := remove(s.path + markerSuffix)
	if marked {
		err = s.vault.keychain.Delete(s.account())
	}
	if errors.Is(err, keychain.ErrNotFound) {
		err = nil
	} else if err != nil {
		err = fmt.Errorf("it is no longer used, but delete the entry %s of the keychain yourself, since %w", s.account(), err)
	}
	return inFile || marked, errors.Join(fileErr, markerErr, err)
}
