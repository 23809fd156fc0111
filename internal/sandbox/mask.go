package sandbox

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maskText stands in the output for a secret.
	maskText = "[hidden by the sandbox]"
	// maxSecrets and maxSecretFiles bound the work of masking.
	maxSecrets     = 5000
	maxSecretFiles = 500
	// minSecret is the length of the shortest text that is masked. Shorter ones would be found everywhere.
	minSecret = 6
	// A file with more than maxKeyFileLines is probably a document or code, whose short lines occur in other files too.
	maxKeyFileLines   = 20
	minDocumentSecret = 20
)

// secrets is the texts from hidden files that are masked where the mechanism cannot hide those files. It only grows, so
// a file that a command has renamed or copied stays masked.
type secrets struct {
	texts map[string]bool
	read  map[string]stamp
}

// collect adds the secrets in some files and folders, and returns all secrets.
func (s *secrets) collect(paths []string) []string {
	if s.texts == nil {
		s.texts, s.read = map[string]bool{}, map[string]stamp{}
	}
	files := 0
	for _, path := range paths {
		_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
			files++
			if files > maxSecretFiles {
				return filepath.SkipAll
			}
			if err == nil && entry.Type().IsRegular() {
				s.addFile(path, entry)
			}
			return nil
		})
	}
	return slices.Collect(maps.Keys(s.texts))
}

func (s *secrets) addFile(path string, entry fs.DirEntry) {
	info, err := entry.Info()
	if err != nil || s.read[path] == stampOf(info) {
		return
	}
	if stamp := stampOf(info); stamp.isSettled() {
		s.read[path] = stamp
	}
	data, minLength := string(readSmallFile(path)), minSecret
	if strings.Count(data, "\n") > maxKeyFileLines && !strings.HasPrefix(entry.Name(), ".env") {
		minLength = minDocumentSecret
	}
	for line := range strings.Lines(data) {
		for _, text := range secretsInLine(strings.TrimSpace(line)) {
			if len(text) >= minLength && len(s.texts) < maxSecrets {
				s.texts[text] = true
			}
		}
	}
}

// secretsInLine returns a line and, if the line is a setting that may be secret, its value alone. Values such as
// "development" are left out, or they would vanish from all output.
func secretsInLine(line string) []string {
	name, value, isSetting := strings.Cut(line, "=")
	if !isSetting {
		name, value, isSetting = strings.Cut(line, ": ")
	}
	if !isSetting && strings.HasPrefix(line, "# ") {
		return nil
	}
	value = strings.TrimSpace(value)
	if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
		value, _, _ = strings.Cut(value[1:], value[:1])
	} else {
		value, _, _ = strings.Cut(value, " #")
	}
	isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && len(value) < 16
	isLocalAddress := containsAny(value, "localhost", "127.0.0.1", "0.0.0.0") && !containsAny(value, "@", "?")
	if !containsAny(strings.ToLower(name), "key", "token", "secret", "pass") && (isWord || isLocalAddress) {
		return []string{line}
	}
	return []string{line, value}
}

// A masker copies output with the secrets replaced.
type masker struct {
	// byFirstByte holds the secrets, the longest first.
	byFirstByte [256][][]byte
}

func newMasker(secrets []string) *masker {
	m := &masker{}
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		m.byFirstByte[secret[0]] = append(m.byFirstByte[secret[0]], []byte(secret))
	}
	return m
}

// copy copies until either side fails or ends. It delays only text that may be the start of a secret.
func (m *masker) copy(to io.Writer, from io.Reader) {
	var pending, masked []byte
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		masked, pending = m.mask(masked[:0], append(pending, buffer[:n]...), readErr != nil)
		if _, err := to.Write(masked); err != nil || readErr != nil {
			return
		}
	}
}

// mask appends text to masked. Unless text is the last, it returns an ending that may be the start of a secret as rest.
func (m *masker) mask(masked, text []byte, isLast bool) (_, rest []byte) {
next:
	for len(text) > 0 {
		for _, secret := range m.byFirstByte[text[0]] {
			if bytes.HasPrefix(text, secret) {
				masked, text = append(masked, maskText...), text[len(secret):]
				continue next
			}
			if !isLast && bytes.HasPrefix(secret, text) {
				return masked, text
			}
		}
		masked, text = append(masked, text[0]), text[1:]
	}
	return masked, nil
}
